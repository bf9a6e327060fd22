#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <functional>

namespace onehop {

// For one thread.
struct LatencyHistogram {
  static constexpr std::array upper_bounds{0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025,
                                           0.005,   0.01,   0.025,   0.05,   0.1,   0.25,
                                           0.5,     1.0,    2.5,     5.0,    10.0};  // s

  void record(std::chrono::duration<double> latency) {
    const double seconds = latency.count();
    const auto* bound =
        std::ranges::find_if(upper_bounds, [seconds](double upper) { return seconds <= upper; });
    ++counts[bound - upper_bounds.begin()];
    total_seconds += seconds;
  }

  void add(const LatencyHistogram& other) {
    std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
    total_seconds += other.total_seconds;
  }

  std::array<std::uint64_t, upper_bounds.size() + 1> counts{};
  double total_seconds = 0;
};

}  // namespace onehop
