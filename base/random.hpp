#pragma once

#include <cstdint>
#include <random>

namespace onehop {

// Never negative. It tells writers apart and spreads retries, and is not fit for a secret.
inline std::int64_t random_number() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device device;
    // With one seed of 32 bits, two threads could give the same numbers throughout.
    std::seed_seq seeds{device(), device(), device(), device()};
    return std::mt19937_64(seeds);
  }();
  return static_cast<std::int64_t>(generator() >> 1);
}

}  // namespace onehop
