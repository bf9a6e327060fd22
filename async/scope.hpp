#pragma once

#include <list>

#include <boost/asio/cancellation_signal.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::async {

// Owns background tasks, so that their owner can end them and know that they have ended.
class Scope {
 public:
  explicit Scope(Executor executor) : executor_(std::move(executor)) {}

  // An exception that escapes the task is logged. After cancel(), tasks are dropped unstarted.
  void spawn(Task<> task);

  void cancel();
  bool cancelled() const { return cancelled_; }
  Task<> join();

 private:
  struct Member {
    asio::cancellation_signal signal;
    bool running = false;
  };
  struct Completion;

  Task<> run(Member& member, Task<> task);

  Executor executor_;
  std::list<Member> tasks_;
  Event emptied_;
  bool cancelled_ = false;
};

}  // namespace onehop::async
