#pragma once

#include "onehop/async/waiter.hpp"

namespace onehop::store::contacts {

// Limits the contacts that a backfill has in flight to what Cassandra answers promptly, much as TCP does with
// packets. A fixed limit would either idle a large cluster or bury a busy one, and its live requests with it.
class CongestionWindow {
 public:
  static constexpr std::size_t least = 100;

  Task<> run(std::size_t contacts, Task<> write) {
    while (in_flight_ > 0 && in_flight_ + contacts > limit_) co_await room_.wait();
    in_flight_ += contacts;
    const Instant start = Clock::now();
    std::exception_ptr failure;
    try {
      co_await std::move(write);
    } catch (...) {
      failure = std::current_exception();
    }
    in_flight_ -= contacts;
    if (!failure && Clock::now() < start + prompt) {
      limit_ = std::min(most, limit_ + contacts / 10 + 1);
    } else if (start > last_cut_) {  // Those that were sent before the cut say nothing about it.
      limit_ = std::max(least, limit_ / 2);
      last_cut_ = Clock::now();
    }
    room_.wake_all();
    if (failure) std::rethrow_exception(failure);
  }

 private:
  static constexpr std::size_t most = 4000;
  static constexpr Duration prompt = std::chrono::milliseconds(150);

  std::size_t limit_ = least;
  std::size_t in_flight_ = 0;
  Instant last_cut_;
  async::Event room_;
};

}  // namespace onehop::store::contacts
