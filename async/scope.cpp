#include "onehop/async/scope.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

namespace onehop::async {
namespace {

void log_failure(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& e) {
    spdlog::error("a background task failed: {}", e.what());
  }
}

}  // namespace

void Scope::spawn(Task<> task) {
  if (cancelled_) return;
  const auto signal = tasks_.emplace(tasks_.end());
  auto finished = [this, signal](const std::exception_ptr& error) {
    if (error && !cancelled_) log_failure(error);
    // Asio still holds the signal's slot while this handler runs.
    signal->slot().clear();
    asio::post(executor_, [this, signal] {
      tasks_.erase(signal);
      if (tasks_.empty()) emptied_.wake_all();
    });
  };
  asio::co_spawn(executor_, std::move(task), asio::bind_cancellation_slot(signal->slot(), finished));
}

void Scope::cancel() {
  cancelled_ = true;
  for (auto& signal : tasks_) signal.emit(asio::cancellation_type::terminal);
}

Task<> Scope::join() {
  while (!tasks_.empty()) co_await emptied_.wait();
}

}  // namespace onehop::async
