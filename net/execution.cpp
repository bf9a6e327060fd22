#include "onehop/net/execution.hpp"

#include "onehop/net/session.hpp"

namespace onehop::net {
namespace {

// A second node is asked when the first has taken this long, and several times as long as it usually does.
constexpr Duration shortest_hedge_delay = std::chrono::milliseconds(20);
constexpr int hedge_latency_factor = 4;

}  // namespace

Execution::Execution(const Work& work, const RequestOptions& options, asio::cancellation_state caller)
    : session_(*work.first().session),
      work_(work),
      options_(options),
      caller_(caller),
      levels_{options.consistency.value_or(session_.options_.consistency)},
      idempotent_(work.is_idempotent()),
      deadline_(options.deadline.value_or(started_ + session_.options_.request_timeout)) {
  if (work.is_read()) return;
  if (work.is_conditional()) {
    levels_.serial = options.serial.value_or(
        cql::is_local(levels_.consistency) ? cql::Consistency::local_serial : cql::Consistency::serial);
  } else {
    // Chosen once, so that a retry or hedge is the same write and cannot overtake a later one.
    const WriteTime time = options.timestamp ? *options.timestamp : session_.timestamps().next();
    levels_.timestamp = time.time_since_epoch().count();
  }
}

Task<> Execution::run() {
  ++session_.stats_.requests;
  session_.hedge_budget_.earn();
  try {
    if (now_ >= deadline_) throw Error(Failure::timeout, "the deadline passed before the request was sent");
    make_plan();
    launch(attempts_[0], plan_.peek());
  } catch (...) {
    ++session_.stats_.failures;
    throw;
  }
  session_.watch(*this);
  return waiter_.wait();
}

cql::Response& Execution::result() {
  if (failure_) std::rethrow_exception(failure_);
  return *response_;
}

void Execution::make_plan() {
  Plan::Route route{
      .token = options_.token, .prefer = options_.prefer, .local_only = cql::is_local(levels_.consistency)};
  if (!levels_.serial) route.rotation = session_.stats_.requests;
  if (const auto& prepared = work_.first().prepared; prepared && !prepared->markers.empty()) {
    route.keyspace = prepared->markers.front().keyspace;
    if (!route.token) route.token = token_of(work_.statements.front().values, prepared->key_markers);
  }
  plan_ = Plan(session_.topology(), route);
}

// With no node left, the request fails unless its other attempt may still succeed.
void Execution::launch(Attempt& attempt, Node* node, const Error* setback) {
  if (node == nullptr) {
    if (other(attempt).pending()) return;
    throw setback != nullptr ? *setback : session_.no_node_error();
  }
  plan_.take(*node);
  attempt.node = node;
  attempt.preparations = 0;
  send(attempt);
}

void Execution::send(Attempt& attempt) {
  Connection* connection = attempt.node->connection().get();
  if (connection == nullptr) return launch(attempt, plan_.peek());

  attempt.sent = now_;
  const bool preparing =
      std::ranges::any_of(work_.statements, &Statement::needs_preparing, &BoundStatement::statement);
  if ((idempotent_ || preparing) && session_.options_.hedging && !attempt.hedge) {
    hedge_time_ =
        now_ + std::max(shortest_hedge_delay, hedge_latency_factor * attempt.node->latency(work_.is_read()));
  }
  for (const BoundStatement& bound : work_.statements) {
    if (preparing && bound.statement->needs_preparing()) return prepare(attempt, *bound.statement);
  }

  // Only its PREPARE was hedged: the statement itself must be on its way to one node at a time.
  if (!idempotent_) {
    other(attempt).abandon();
    hedge_time_ = Instant::max();
  }
  attempt.preparing = nullptr;
  cql::Request request = work_.to_request(levels_);
  request.tracing = session_.log_.claim_trace(now_);
  connection->send(attempt, request);
  attempt.node->count_request();
}

void Execution::prepare(Attempt& attempt, Statement& statement) {
  attempt.preparing = &statement;
  attempt.node->connection()->prepare(attempt, statement.text);
}

template <class Step>
void Execution::advance(Step step) {
  now_ = Clock::now();
  try {
    step();
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (response_ || failure_) finish();
}

void Execution::finish() {
  for (Attempt& attempt : attempts_) {
    if (!attempt.pending()) continue;
    if (session_.log_.enabled()) session_.log_.ended(for_log(attempt), "abandoned");
    attempt.abandon();
  }
  unlink();
  session_.stats_.failures += failure_ ? 1 : 0;
  session_.stats_.latency.record(now_ - started_);
  waiter_.wake();
}

void Execution::Attempt::on_reply(cql::Response&& response) {
  execution.advance([&] { execution.handle_reply(*this, response); });
}

void Execution::Attempt::on_loss(const Error& cause, bool written) {
  execution.advance([&] {
    if (execution.session_.log_.enabled())
      execution.session_.log_.ended(execution.for_log(*this), cause.what());
    // Whatever broke the connection, to this request it means that a node went away.
    execution.handle_setback(*this, Error(Failure::unavailable, cause.what()), nullptr, written);
  });
}

void Execution::handle_reply(Attempt& attempt, cql::Response& response) {
  const auto* error = response.as<cql::ServerError>();
  if (attempt.preparing != nullptr && error == nullptr) return handle_prepared(attempt, response);

  if (session_.log_.enabled()) session_.log_.answered(for_log(attempt), response);
  if (!response.warnings.empty()) session_.log_.warn(response.warnings);
  if (error == nullptr) {
    attempt.node->record_latency(work_.is_read(), now_ - attempt.sent);
    session_.stats_.hedges_won += attempt.hedge ? 1 : 0;
    response_ = std::move(response);
  } else if (!prepare_again(attempt, *error)) {
    handle_setback(attempt, Error(*error), error, attempt.preparing == nullptr);
  }
}

void Execution::handle_prepared(Attempt& attempt, cql::Response& response) {
  Statement& statement = *attempt.preparing;
  auto* prepared = response.as<cql::Prepared>();
  if (prepared == nullptr) throw Error(Failure::failed, "PREPARE got an unexpected reply");
  if (statement.prepared && prepared->id != statement.prepared->id)
    throw Error(Failure::failed, "a statement's id has changed");
  statement.adopt(std::move(*prepared));
  if (attempt.preparations > 0) return send(attempt);

  // Only now can the request be routed. It is idempotent or still unsent, so it may start afresh.
  other(attempt).abandon();
  attempt.hedge = false;
  hedge_time_ = Instant::max();
  make_plan();
  launch(attempt, plan_.peek());
}

// A node forgets statements when it restarts or its cache is full. A batch may meet that once per statement.
bool Execution::prepare_again(Attempt& attempt, const cql::ServerError& error) {
  const auto* unprepared = std::get_if<cql::Unprepared>(&error.detail);
  if (unprepared == nullptr || attempt.preparations > work_.statements.size()) return false;
  const auto forgotten = std::ranges::find_if(work_.statements, [&](const BoundStatement& bound) {
    return bound.statement->prepared && bound.statement->prepared->id == unprepared->id;
  });
  if (forgotten == work_.statements.end()) return false;

  ++attempt.preparations;
  ++session_.stats_.prepared_again;
  if (attempt.node->connection()) {
    prepare(attempt, *forgotten->statement);
  } else {
    launch(attempt, plan_.peek());
  }
  return true;
}

void Execution::handle_setback(Attempt& attempt, const Error& error, const cql::ServerError* reply,
                               bool written) {
  const Verdict verdict = judge({reply, written, idempotent_, work_.is_conditional(), replica_retries_});
  if (verdict == Verdict::fail && error.kind() == Failure::rejected) throw error;

  Node* node = verdict == Verdict::fail        ? nullptr
               : verdict == Verdict::same_node ? attempt.node
                                               : plan_.peek();
  if (node != nullptr) ++session_.stats_.retries;
  if (reply != nullptr && concerns_replicas(*reply)) ++replica_retries_;
  launch(attempt, node, &error);
}

bool Execution::due(Instant now) const {
  return now >= std::min(deadline_, hedge_time_) || caller_.cancelled() != asio::cancellation_type::none;
}

void Execution::on_due(Instant now) {
  advance([&] {
    if (caller_.cancelled() != asio::cancellation_type::none) {
      throw boost::system::system_error(asio::error::operation_aborted);
    }
    if (now >= deadline_) throw Error(Failure::timeout, "Cassandra did not answer in time");
    hedge();
  });
}

// While it finds no node or no budget, this is tried again at every tick.
void Execution::hedge() {
  Attempt& spare = attempts_[attempts_[0].pending() ? 1 : 0];
  Node* node = spare.pending() ? nullptr : plan_.peek();
  if (node == nullptr) return;

  // Leaving a node that has stopped answering altogether adds no load, so it needs no budget.
  const bool stranded =
      other(spare).node->state() == NodeState::unresponsive && node->state() == NodeState::up;
  if (!stranded && !(plan_.suits_hedge(*node) && session_.hedge_budget_.spend())) return;

  ++session_.stats_.hedges;
  hedge_time_ = Instant::max();
  spare.hedge = true;
  launch(spare, node);
}

StatementLog::Attempt Execution::for_log(const Attempt& attempt) const {
  return {work_, levels_.consistency, *attempt.node, now_ - attempt.sent};
}

}  // namespace onehop::net
