// libpq, on threads of its own. Every failure is an Error, and none quotes the URL, which may hold a
// password.
#pragma once

#include <mutex>

#include <boost/asio/thread_pool.hpp>

#include "onehop/async/offload.hpp"
#include "onehop/store/contacts/options.hpp"

struct pg_conn;
struct pg_result;

namespace onehop::store::contacts {

using SqlValue = std::optional<std::string>;
using SqlValues = std::vector<SqlValue>;

std::string sql_identifier(std::string_view name);
std::string sql_array(const SqlValues& items);

class SqlResult {
 public:
  explicit SqlResult(pg_result* result);

  int rows() const;
  bool is_null(int row, int column) const;
  // Empty for null.
  std::string_view text(int row, int column) const;
  std::int64_t number(int row, int column) const;
  bool flag(int row, int column) const { return text(row, column) == "t"; }

 private:
  friend class SqlConnection;
  std::shared_ptr<pg_result> result_;
};

// Its methods block.
class SqlConnection {
 public:
  explicit SqlConnection(const std::string& url);

  // Without values, the text may be several statements, and the result is the last one's.
  SqlResult run(const std::string& text, const SqlValues& values = {});
  // The same, but a value that does not suit its type gives nothing, and leaves a transaction usable.
  std::optional<SqlResult> attempt(const std::string& text, const SqlValues& values);

  // Rolls back what is open. False if the connection is of no more use.
  bool reset();

 private:
  void await_input(Instant deadline) const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

class SqlPool {
 public:
  explicit SqlPool(const SqlOptions& options) : url_(options.url), threads_(options.connections) {}

  // Calls `work` with a connection, on one of the pool's threads. A transaction that it leaves open is
  // rolled back.
  template <class Work, class Result = std::invoke_result_t<Work, SqlConnection&>>
  Task<Result> use(Work work) {
    return async::offload(threads_.get_executor(), [this, work = std::move(work), asked = Clock::now()] {
      Loan loan(*this, asked);
      return work(loan.connection);
    });
  }

  Task<SqlResult> run(std::string text, SqlValues values = {});

 private:
  struct Loan {
    Loan(SqlPool& lender, Instant asked) : pool(lender), connection(pool.take(asked)) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws here.
    ~Loan() { pool.give_back(std::move(connection)); }

    SqlPool& pool;
    SqlConnection connection;
  };

  SqlConnection take(Instant asked);
  void give_back(SqlConnection connection);

  std::string url_;
  std::mutex mutex_;
  std::vector<SqlConnection> idle_;
  asio::thread_pool threads_;
};

}  // namespace onehop::store::contacts
