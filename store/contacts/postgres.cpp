#include "onehop/store/contacts/postgres.hpp"

#include <charconv>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_queueing = 10s;
constexpr Duration longest_silence = 65s;  // The server's own limit, below, has the more telling error.

// An instance that freezes in a transaction must not keep its locks.
constexpr const char* session_settings = R"(
    SET statement_timeout = '60s'; SET idle_in_transaction_session_timeout = '10s';
    SET default_transaction_isolation = 'read committed'; SET TimeZone = 'UTC'; SET DateStyle = 'ISO';
    SET jit = off)";

// libpq's messages quote the URL or its parts, and a password with an unescaped @ or / ends up among the
// parts. So only these phrases of them are passed on.
constexpr std::string_view connection_causes[] = {"password authentication failed",
                                                  "no password supplied",
                                                  "authentication failed",
                                                  "no pg_hba.conf entry",
                                                  "Connection refused",
                                                  "No such file or directory",
                                                  "could not translate host name",
                                                  "timeout expired",
                                                  "too many clients",
                                                  "starting up",
                                                  "shutting down",
                                                  "does not exist",
                                                  "certificate",
                                                  "SSL"};

[[noreturn]] void fail_to_connect(std::string_view message) {
  const auto* cause = std::ranges::find_if(
      connection_causes, [&](std::string_view phrase) { return message.find(phrase) != std::string::npos; });
  std::string_view reason = "the address may be malformed, or the server out of reach";
  if (cause != std::end(connection_causes))
    reason = *cause == "does not exist" ? "the role or the database does not exist" : *cause;
  throw Error(Failure::legacy_unavailable,
              fmt::format("cannot connect to PostgreSQL at contacts.sql.url: {}", reason));
}

[[noreturn]] void fail_lost() {
  throw Error(Failure::legacy_unavailable, "the connection to PostgreSQL was lost");
}

// By the classes of https://www.postgresql.org/docs/current/errcodes-appendix.html.
[[noreturn]] void fail_statement(const PGresult* result) {
  const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state == nullptr || message == nullptr) fail_lost();
  const std::string_view group(state, 2);
  Failure kind = Failure::legacy_unavailable;
  if (group == "22" || group == "23" || group == "P0") kind = Failure::legacy_refused;
  if (group == "42" || group == "3F" || group == "0A") kind = Failure::legacy_misconfigured;
  throw Error(kind, fmt::format("PostgreSQL: {}", message));
}

}  // namespace

std::string sql_identifier(std::string_view name) {
  return '"' + boost::replace_all_copy(std::string(name), "\"", "\"\"") + '"';
}

std::string sql_array(const SqlValues& items) {
  std::string array = "{";
  for (const SqlValue& item : items) {
    if (array.size() > 1) array += ',';
    array += item ? "\"" : "NULL";
    if (!item) continue;
    for (const char c : *item) {
      if (c == '"' || c == '\\') array += '\\';
      array += c;
    }
    array += '"';
  }
  return array + '}';
}

SqlResult::SqlResult(pg_result* result) : result_(result, PQclear) {}

int SqlResult::rows() const {
  return PQntuples(result_.get());
}

bool SqlResult::is_null(int row, int column) const {
  return PQgetisnull(result_.get(), row, column) == 1;
}

std::string_view SqlResult::text(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::int64_t SqlResult::number(int row, int column) const {
  const std::string_view digits = text(row, column);
  std::int64_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value);
  return value;
}

SqlConnection::SqlConnection(const std::string& url) : connection_(nullptr, PQfinish) {
  // The URL overrides what stands before it.
  const char* keys[] = {"connect_timeout", "tcp_user_timeout", "application_name",
                        "dbname",          "client_encoding",  nullptr};
  const char* values[] = {"5", "30000", "onehop", url.c_str(), "UTF8", nullptr};
  connection_.reset(PQconnectdbParams(keys, values, 1));
  if (PQstatus(connection_.get()) != CONNECTION_OK) fail_to_connect(PQerrorMessage(connection_.get()));
  PQsetNoticeProcessor(connection_.get(), [](void*, const char*) {}, nullptr);
  run(session_settings);
  // Such a database holds any bytes. Unchecked, a bad row is one bad row, and does not fail a whole query.
  if (run("SHOW server_encoding").text(0, 0) == "SQL_ASCII") run("SET client_encoding = 'SQL_ASCII'");
}

SqlResult SqlConnection::run(const std::string& text, const SqlValues& values) {
  PGconn* connection = connection_.get();
  std::vector<const char*> pointers;
  for (const SqlValue& value : values) pointers.push_back(value ? value->c_str() : nullptr);
  const int sent = values.empty()
                       ? PQsendQuery(connection, text.c_str())
                       : PQsendQueryParams(connection, text.c_str(), static_cast<int>(values.size()), nullptr,
                                           pointers.data(), nullptr, nullptr, 0);
  if (sent == 0) fail_lost();

  std::optional<SqlResult> last;
  const auto failed = [&] { return last && PQresultStatus(last->result_.get()) == PGRES_FATAL_ERROR; };
  for (const Instant deadline = Clock::now() + longest_silence;;) {
    await_input(deadline);
    SqlResult next(PQgetResult(connection));
    if (!next.result_) break;
    if (!failed()) last = std::move(next);
  }
  if (failed()) fail_statement(last->result_.get());
  return last.value();
}

void SqlConnection::await_input(Instant deadline) const {
  while (PQisBusy(connection_.get()) == 1) {
    if (Clock::now() > deadline)
      throw Error(Failure::legacy_unavailable, "PostgreSQL did not answer in time");
    pollfd socket{PQsocket(connection_.get()), POLLIN, 0};
    ::poll(&socket, 1, 1000);
    if (PQconsumeInput(connection_.get()) == 0) fail_lost();
  }
}

std::optional<SqlResult> SqlConnection::attempt(const std::string& text, const SqlValues& values) {
  const bool in_transaction = PQtransactionStatus(connection_.get()) != PQTRANS_IDLE;
  if (in_transaction) run("SAVEPOINT attempt");
  std::optional<SqlResult> result;
  try {
    result = run(text, values);
  } catch (const Error& error) {
    if (error.kind() != Failure::legacy_refused) throw;
  }
  if (in_transaction) run("ROLLBACK TO attempt; RELEASE attempt");
  return result;
}

bool SqlConnection::reset() {
  // A server that has gone left its last words, and then the end of the stream.
  for (int read = 0; read < 2; ++read) {
    if (PQconsumeInput(connection_.get()) == 0) return false;
  }
  const PGTransactionStatusType status = PQtransactionStatus(connection_.get());
  if (status != PQTRANS_INTRANS && status != PQTRANS_INERROR) return status == PQTRANS_IDLE;
  try {
    run("ROLLBACK");
    return true;
  } catch (const Error&) {
    return false;
  }
}

Task<SqlResult> SqlPool::run(std::string text, SqlValues values) {
  co_return co_await use([&](SqlConnection& sql) { return sql.run(text, values); });
}

SqlConnection SqlPool::take(Instant asked) {
  if (Clock::now() > asked + longest_queueing)
    throw Error(Failure::legacy_unavailable, "too many requests are waiting for PostgreSQL");
  for (const std::lock_guard lock(mutex_); !idle_.empty();) {
    SqlConnection connection = std::move(idle_.back());
    idle_.pop_back();
    if (connection.reset()) return connection;
  }
  return SqlConnection(url_);
}

void SqlPool::give_back(SqlConnection connection) {
  if (!connection.reset()) return;
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
}

}  // namespace onehop::store::contacts
