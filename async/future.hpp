#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <type_traits>
#include <variant>

#include <boost/asio/co_spawn.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::async {

// A task that runs beside its starter. It runs to its end even if nobody waits for it any more, so it must
// own its arguments.
template <class T = void>
class Future {
 public:
  Future(Executor executor, Task<T> task) : state_(std::make_shared<State>()) {
    asio::co_spawn(executor, fulfil(state_, std::move(task)), [](const std::exception_ptr&) {});
  }

  bool ready() const { return state_->ready; }

  Task<> ended() const {
    if (!ready()) co_await state_->finished.wait();
  }

  // The task's result or exception. A value can be taken once.
  Task<T> get() const { return take(state_); }

 private:
  struct State {
    bool ready = false;
    std::optional<std::conditional_t<std::is_void_v<T>, std::monostate, T>> value;
    std::exception_ptr error;
    Event finished;
  };

  static Task<> fulfil(std::shared_ptr<State> state, Task<T> task) {
    try {
      if constexpr (std::is_void_v<T>) {
        co_await std::move(task);
      } else {
        state->value.emplace(co_await std::move(task));
      }
    } catch (...) {
      state->error = std::current_exception();
    }
    state->ready = true;
    state->finished.wake_all();
  }

  static Task<T> take(std::shared_ptr<State> state) {
    if (!state->ready) co_await state->finished.wait();
    if (state->error) std::rethrow_exception(state->error);
    if constexpr (!std::is_void_v<T>) co_return std::move(*state->value);
  }

  std::shared_ptr<State> state_;
};

}  // namespace onehop::async
