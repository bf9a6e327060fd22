#pragma once

#include <boost/asio/as_tuple.hpp>

#include "onehop/async/task.hpp"

namespace onehop::async {

// A sleep, for one coroutine, that other code can cut short. A ring while nobody sleeps ends the next sleep.
class Alarm {
 public:
  explicit Alarm(Executor executor) : timer_(executor) {}

  Task<> sleep_for(Duration longest) {
    if (!rung_) {
      timer_.expires_after(longest);
      co_await timer_.async_wait(asio::as_tuple(use_task));
    }
    rung_ = false;
  }

  void ring() {
    if (!std::exchange(rung_, true)) timer_.cancel();
  }

 private:
  Timer timer_;
  bool rung_ = false;
};

}  // namespace onehop::async
