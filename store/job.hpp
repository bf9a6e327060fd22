// What long work, such as a collection or a migration, has in common.
#pragma once

#include <functional>
#include <mutex>

#include "onehop/store/database.hpp"

namespace onehop::store {

// It runs on a thread of its own, so it may compute for a while. It ends by exception when it is cancelled.
using Job = std::function<Task<>(Database&)>;

// How far a job has come. The job writes it, and another thread shows it.
class Progress {
 public:
  struct Step {
    std::string name;
    std::uint64_t done = 0;
    std::uint64_t total = 0;  // 0 if unknown
  };

  void set(Step step) {
    const std::lock_guard lock(mutex_);
    step_ = std::move(step);
  }
  Step get() const {
    const std::lock_guard lock(mutex_);
    return step_;
  }

 private:
  mutable std::mutex mutex_;
  Step step_;
};

// Spaces work out, so that a job leaves room for requests.
class RateLimit {
 public:
  // 0 is no limit.
  explicit RateLimit(std::int64_t per_second) : per_second_(per_second) {}

  Task<> take(std::size_t count = 1) {
    if (per_second_ == 0) co_return;
    const Instant now = Clock::now();
    next_ = std::max(next_, now - burst) + Duration(std::chrono::seconds(count)) / per_second_;
    if (next_ > now) co_await async::sleep_until(next_);
  }

 private:
  static constexpr Duration burst = std::chrono::milliseconds(100);

  std::int64_t per_second_;
  Instant next_;
};

}  // namespace onehop::store
