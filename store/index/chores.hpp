#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "onehop/async/task.hpp"

namespace onehop::store::indexes {

// The indexes that this process wants swept. Losing them is harmless: further writes and scans ask again.
class Chores {
 public:
  void add(const std::string& name, Duration delay = {}) {
    const Instant due = Clock::now() + delay;
    const std::lock_guard lock(mutex_);
    if (due_.size() == capacity) return;
    Instant& earliest = due_.try_emplace(name, due).first->second;
    earliest = std::min(earliest, due);
  }

  // The one that has been due for longest.
  std::optional<std::string> take(Instant now) {
    const std::lock_guard lock(mutex_);
    const auto first = std::ranges::min_element(due_, {}, [](const auto& chore) { return chore.second; });
    if (first == due_.end() || first->second > now) return std::nullopt;
    return std::move(due_.extract(first).key());
  }

 private:
  static constexpr std::size_t capacity = 4096;

  std::mutex mutex_;
  std::map<std::string, Instant> due_;
};

}  // namespace onehop::store::indexes
