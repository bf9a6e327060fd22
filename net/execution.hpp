#pragma once

#include <array>
#include <exception>

#include <boost/asio/cancellation_state.hpp>

#include "onehop/net/plan.hpp"
#include "onehop/net/statement_log.hpp"
#include "onehop/net/work.hpp"

namespace onehop::net {

// One request from its first attempt to its answer: preparing, retries, a hedge and the deadline.
// It is driven by replies and by the session's clock, and costs no coroutine or timer of its own.
class Execution : public async::Linked {
 public:
  // All that the arguments refer to must outlive it.
  Execution(const Work& work, const RequestOptions& options, asio::cancellation_state caller);

  // co_await run(), then take the result, which throws if the request failed.
  Task<> run();
  cql::Response& result();

  bool due(Instant now) const;
  void on_due(Instant now);

 private:
  struct Attempt : Call {
    explicit Attempt(Execution* owner) : execution(*owner) {}
    void on_reply(cql::Response&& response) override;
    void on_loss(const Error& cause, bool written) override;

    Execution& execution;
    Node* node = nullptr;
    Instant sent;
    Statement* preparing = nullptr;  // if that, and not the work itself, is what it waits for
    std::size_t preparations = 0;
    bool hedge = false;
  };

  void make_plan();
  void launch(Attempt& attempt, Node* node, const Error* setback = nullptr);
  void send(Attempt& attempt);
  void prepare(Attempt& attempt, Statement& statement);
  void hedge();

  void handle_reply(Attempt& attempt, cql::Response& response);
  void handle_prepared(Attempt& attempt, cql::Response& response);
  bool prepare_again(Attempt& attempt, const cql::ServerError& error);
  void handle_setback(Attempt& attempt, const Error& error, const cql::ServerError* reply, bool written);

  // Runs one step. If that ends the request, it resumes the caller, who destroys this object.
  template <class Step>
  void advance(Step step);
  void finish();

  Attempt& other(const Attempt& attempt) { return attempts_[&attempt == attempts_.data() ? 1 : 0]; }
  StatementLog::Attempt for_log(const Attempt& attempt) const;

  Session& session_;
  Work work_;
  const RequestOptions& options_;
  asio::cancellation_state caller_;
  cql::Levels levels_;
  bool idempotent_;

  Instant started_ = Clock::now();
  Instant now_ = started_;  // as of the step in progress
  Instant deadline_;
  Instant hedge_time_ = Instant::max();
  Plan plan_;
  std::array<Attempt, 2> attempts_{Attempt(this), Attempt(this)};
  int replica_retries_ = 0;

  std::optional<cql::Response> response_;
  std::exception_ptr failure_;
  async::Waiter waiter_;
};

}  // namespace onehop::net
