#include "onehop/net/session.hpp"

#include <set>

#include <boost/asio/post.hpp>
#include <fmt/core.h>

#include "onehop/async/future.hpp"

namespace onehop::net {
namespace {

using namespace std::chrono_literals;

// One coarse clock serves every deadline, hedge and heartbeat of the thread.
constexpr Duration busy_tick = 10ms;
constexpr Duration idle_tick = 100ms;

constexpr Duration schema_timeout = 60s;
constexpr Duration schema_poll = 50ms;

// Asks all at once, and leaves out those that fail.
template <class Ask,
          class Answer = typename std::invoke_result_t<Ask, std::shared_ptr<Connection>>::value_type>
Task<std::vector<Answer>> ask_each(std::vector<std::shared_ptr<Connection>> connections, Ask ask) {
  std::vector<async::Future<Answer>> questions;
  for (auto& connection : connections)
    questions.emplace_back(co_await asio::this_coro::executor, ask(connection));
  std::vector<Answer> answers;
  for (auto& question : questions) {
    try {
      answers.push_back(co_await question.get());
    } catch (const Error&) {
      // A node that is down or frozen has no say.
    }
  }
  co_return answers;
}

Task<Duration> skew_against(std::shared_ptr<Connection> connection, std::shared_ptr<const Timestamps> ours) {
  const WriteTime before = ours->now();
  const cql::Timestamp theirs = co_await read_clock(connection);
  const WriteTime after = ours->now();
  if (before > theirs + 1ms) co_return before - (theirs + 1ms);
  co_return std::min<Duration>(after - theirs, {});
}

}  // namespace

Session::Session(Executor executor, SessionOptions options)
    : executor_(executor),
      options_(std::move(options)),
      scope_(executor),
      cluster_(executor, options_, scope_),
      log_(*options_.statement_log, scope_),
      alarm_(executor) {}

Task<> Session::connect() {
  scope_.spawn(keep_time());
  co_await cluster_.connect();
}

Task<> Session::close() {
  // The caller may have been resumed by one of the tasks that are about to end.
  co_await asio::post(executor_, use_task);
  scope_.cancel();
  cluster_.close();
  co_await scope_.join();
}

Task<> Session::keep_time() {
  for (std::uint64_t requests = 0;; requests = stats_.requests) {
    co_await alarm_.sleep_for(dozing_ ? idle_tick : busy_tick);
    dozing_ = executions_.empty() && requests == stats_.requests;
    const Instant now = Clock::now();
    cluster_.tick(now);

    // Handling one request can end others, so they are set aside first.
    async::LinkedList<Execution> due;
    for (auto next = executions_.begin(); next != executions_.end();) {
      if (const auto execution = next++; execution->due(now)) due.splice(due.end(), executions_, execution);
    }
    while (!due.empty()) {
      executions_.splice(executions_.end(), due, due.begin());
      executions_.back().on_due(now);
    }
  }
}

Task<> Session::change_schema(std::string text) {
  // A node that has not seen the previous change could not apply this one.
  co_await await_schema_agreement();
  Statement statement{this, std::move(text), Statement::Effect::schema_change};
  const BoundStatement bound{&statement, {}};
  const RequestOptions options{.deadline = Clock::now() + schema_timeout};
  Execution execution({{&bound, 1}}, options, co_await asio::this_coro::cancellation_state);
  co_await execution.run();
  execution.result();
  co_await await_schema_agreement();
}

Task<> Session::await_schema_agreement() {
  for (const Instant deadline = Clock::now() + schema_timeout;; co_await async::sleep_for(schema_poll)) {
    const auto versions = co_await ask_each(answering_nodes(false), read_schema_version);
    if (std::set(versions.begin(), versions.end()).size() == 1) break;
    if (answering_nodes(false).empty()) throw no_node_error();
    if (Clock::now() > deadline) throw Error(Failure::timeout, "the nodes do not agree on the schema");
  }
  co_await cluster_.refresh();
}

Task<Duration> Session::measure_clock_skew() {
  auto skews = co_await ask_each(answering_nodes(true), [this](std::shared_ptr<Connection> connection) {
    return skew_against(std::move(connection), options_.timestamps);
  });
  if (skews.empty()) throw Error(Failure::unavailable, "no node told the time");
  std::ranges::sort(skews);
  co_return skews[skews.size() / 2];
}

std::vector<std::shared_ptr<Connection>> Session::answering_nodes(bool local_only) const {
  std::vector<std::shared_ptr<Connection>> connections;
  for (const auto& node : topology()->nodes) {
    if (node->connection() && node->state() != NodeState::unresponsive &&
        (node->in_local_dc() || !local_only)) {
      connections.push_back(node->connection());
    }
  }
  return connections;
}

std::optional<NodeId> Session::replica_for(std::string_view keyspace, Token token) const {
  const Node* node =
      Plan(topology(), {.keyspace = keyspace, .token = token, .rotation = stats_.requests}).peek();
  return node == nullptr ? std::nullopt : std::optional(node->info().id);
}

std::string Session::trouble() const {
  const auto serves = [](const auto& node) {
    return node->in_local_dc() && node->state() < NodeState::unresponsive;
  };
  if (std::ranges::any_of(topology()->nodes, serves)) return {};
  if (!cluster_.trouble().empty()) return cluster_.trouble();
  return fmt::format("no node of data centre {} answers", topology()->local_dc);
}

Error Session::no_node_error() const {
  const std::string reason = trouble();
  return reason.empty() ? Error(Failure::overloaded, "every connection is full")
                        : Error(Failure::unavailable, reason);
}

std::vector<NodeStatus> Session::node_statuses(std::string_view keyspace) const {
  const Topology::Keyspace* replicated = topology()->keyspace(keyspace);
  std::vector<NodeStatus> statuses;
  for (Placement::Index index = 0; const auto& node : topology()->nodes) {
    statuses.push_back(node->status());
    if (replicated != nullptr) statuses.back().ownership = replicated->placement->ownership(index++);
  }
  return statuses;
}

}  // namespace onehop::net
