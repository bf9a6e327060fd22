#include "onehop/async/task.hpp"

#include <boost/asio/this_coro.hpp>

namespace onehop::async {

Task<> sleep_until(Instant time) {
  Timer timer(co_await asio::this_coro::executor, time);
  co_await timer.async_wait(use_task);
}

Task<> sleep_for(Duration duration) {
  return sleep_until(Clock::now() + duration);
}

}  // namespace onehop::async
