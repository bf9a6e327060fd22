#pragma once

#include <future>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::async {

// Calls `function` on another executor's thread, and resumes here with its result or exception. Cancellation
// does not cut the wait short, so the function may refer to the caller's variables.
template <class Elsewhere, class Function, class Result = std::invoke_result_t<Function>>
Task<Result> offload(Elsewhere elsewhere, Function function) {
  const Executor home = co_await asio::this_coro::executor;
  std::packaged_task<Result()> call(std::move(function));
  Waiter done;
  asio::post(elsewhere, [&call, &done, work = asio::make_work_guard(home)] {
    call();
    asio::post(work.get_executor(), [&done] { done.wake(); });
  });
  co_await done.wait();
  co_return call.get_future().get();
}

// For work whose size varies: a short call is cheaper than the trip to another thread.
template <class Elsewhere, class Function, class Result = std::invoke_result_t<Function>>
Task<Result> offload_if(bool takes_long, Elsewhere elsewhere, Function function) {
  if (!takes_long) co_return function();
  co_return co_await offload(std::move(elsewhere), std::move(function));
}

}  // namespace onehop::async
