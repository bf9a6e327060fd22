#include "onehop/net/statement_log.hpp"

#include <absl/strings/ascii.h>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "onehop/net/local_query.hpp"

namespace onehop::net {
namespace {

using namespace std::chrono_literals;

constexpr Duration between_traces = 20ms;
constexpr Duration between_warnings = 10s;
constexpr Duration trace_delay = 500ms;  // Nodes write their events in the background.
constexpr std::size_t longest_value = 64;

std::string show_value(const cql::DataType& type, cql::Cell value) {
  if (!value) return "null";
  const std::string_view start = value->substr(0, longest_value);
  const std::string rest = start == *value ? "" : fmt::format("... ({} bytes)", value->size());
  if (type.id == cql::TypeId::text || type.id == cql::TypeId::ascii)
    return fmt::format("{:?}{}", start, rest);
  if (type.id == cql::TypeId::int32 && start.size() == 4)
    return fmt::to_string(cql::read_cell<std::int32_t>(value));
  if (type.id == cql::TypeId::bigint && start.size() == 8)
    return fmt::to_string(cql::read_cell<std::int64_t>(value));
  return fmt::format("0x{}{}", to_hex(start), rest);
}

std::string show_statement(const BoundStatement& bound, bool with_values) {
  std::string text = bound.statement->text;
  absl::RemoveExtraAsciiWhitespace(&text);
  std::ranges::replace(text, '\n', ' ');
  if (!with_values || !bound.statement->prepared) return text;

  std::vector<std::string> values;
  for (const cql::Column& marker : bound.statement->prepared->markers) {
    values.push_back(fmt::format("{}={}", marker.name, show_value(marker.type, bound.values[values.size()])));
  }
  return fmt::format("{} [{}]", text, fmt::join(values, ", "));
}

}  // namespace

std::string_view without_values(std::string_view message) {
  std::size_t end = message.find_first_of("'\"=<>([{");
  for (const std::string_view lead : {"0x", " key ", " partition ", " value ", " row ", " tombstones to "}) {
    end = std::min(end, message.find(lead));
  }
  return message.substr(0, end);
}

bool StatementLog::claim_trace(Instant now) {
  if (setting_.level.load(std::memory_order_relaxed) != StatementLogSwitch::Level::trace ||
      now < next_trace_) {
    return false;
  }
  next_trace_ = now + between_traces;
  return true;
}

void StatementLog::answered(const Attempt& attempt, cql::Response& response) {
  std::string outcome = "ok";
  if (const auto* page = response.as<cql::Page>()) outcome = fmt::format("{} rows", page->row_count);
  if (const auto* error = response.as<cql::ServerError>()) {
    outcome = fmt::format("error {:#06x} {:?}", fmt::underlying(error->code), shown(error->message));
  }
  if (response.trace_id && attempt.node.connection()) {
    outcome += ", trace " + to_string(*response.trace_id);
    scope_.spawn(show_trace(attempt.node.connection(), *response.trace_id));
  }
  ended(attempt, outcome);
}

void StatementLog::ended(const Attempt& attempt, std::string_view outcome) const {
  std::vector<std::string> statements;
  for (const auto& bound : attempt.work.statements)
    statements.push_back(show_statement(bound, setting_.values));
  spdlog::info("statement: {}{} | {} | {} | {:.3f} ms | {}", attempt.work.batch ? "BATCH " : "",
               fmt::join(statements, "; "), cql::name(attempt.consistency),
               attempt.node.info().address.to_string(),
               std::chrono::duration<double, std::milli>(attempt.time).count(), outcome);
}

void StatementLog::warn(const std::vector<std::string>& warnings) {
  const Instant now = Clock::now();
  if (now < next_warning_) return;
  next_warning_ = now + between_warnings;
  for (const std::string& warning : warnings) spdlog::warn("Cassandra warns: {:?}", shown(warning));
}

Task<> StatementLog::show_trace(std::shared_ptr<Connection> connection, cql::Uuid id) {
  struct Event {
    std::optional<cql::Inet> source;
    std::optional<std::int32_t> elapsed_microseconds;
    std::optional<std::string> activity;
  };
  co_await async::sleep_for(trace_delay);
  try {
    for (const Event& event : co_await local_query<Event>(
             *connection,
             "SELECT source, source_elapsed, activity FROM system_traces.events WHERE session_id = ?", 5s,
             cql::Values::of(id))) {
      spdlog::info("trace {}: {} | +{} us | {:?}", to_string(id), event.source.value_or(cql::Inet()).address,
                   event.elapsed_microseconds.value_or(0), shown(event.activity.value_or("")));
    }
  } catch (const Error& error) {
    spdlog::info("trace {}: not readable: {}", to_string(id), shown(error.what()));
  }
}

}  // namespace onehop::net
