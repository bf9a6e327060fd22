#include "onehop/async/scope.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>
#include <spdlog/spdlog.h>

namespace onehop::async {

// Not bind_cancellation_slot: with that, Asio may queue a cancellation and deliver it to a task that is gone.
struct Scope::Completion {
  using cancellation_slot_type = asio::cancellation_slot;
  cancellation_slot_type get_cancellation_slot() const { return member->signal.slot(); }

  void operator()(const std::exception_ptr& foreign_error) const {
    // Asio still holds the signal's slot while this handler runs.
    asio::post(scope->executor_, [*this] {
      scope->tasks_.erase(member);
      if (scope->tasks_.empty()) scope->emptied_.wake_all();
    });
    if (foreign_error) std::rethrow_exception(foreign_error);
  }

  Scope* scope;
  std::list<Member>::iterator member;
};

void Scope::spawn(Task<> task) {
  if (cancelled_) return;
  const auto member = tasks_.emplace(tasks_.end());
  asio::co_spawn(executor_, run(*member, std::move(task)), Completion{this, member});
}

// Asio 1.81 throws out of the event loop if a cancellation reaches the awaits that co_spawn itself makes
// before and after a task. So only a running task is signalled, and it turns the throwing off as it ends.
Task<> Scope::run(Member& member, Task<> task) {
  member.running = true;
  try {
    if (!cancelled_) co_await std::move(task);
  } catch (const std::exception& error) {
    if (!cancelled_) spdlog::error("a background task failed: {}", error.what());
  }
  member.running = false;
  co_await asio::this_coro::throw_if_cancelled(false);
}

void Scope::cancel() {
  cancelled_ = true;
  for (Member& member : tasks_) {
    if (member.running) member.signal.emit(asio::cancellation_type::terminal);
  }
}

Task<> Scope::join() {
  while (!tasks_.empty()) co_await emptied_.wait();
}

}  // namespace onehop::async
