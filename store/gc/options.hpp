#pragma once

#include <cstdint>

#include "onehop/async/task.hpp"

namespace onehop::store {

struct GcOptions {
  Duration interval = std::chrono::hours(24);  // between collections in `serve`; 0 for none
  Duration grace = std::chrono::hours(1);      // for which what has just been written is spared
  std::size_t rows_per_second = 10'000;        // read or written; 0 for no limit
  std::uint64_t memory = 64 << 20;
  bool dry_run = false;
};

}  // namespace onehop::store
