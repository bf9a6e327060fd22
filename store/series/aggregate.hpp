#pragma once

#include <cmath>
#include <span>

#include "onehop/store/series/point.hpp"

namespace onehop::store::series {

// The points of one window, or of a part of it. Parts add up to the whole, which is why it holds no average.
struct Aggregate {
  Time start = 0;
  double min = std::numeric_limits<double>::quiet_NaN();
  double max = std::numeric_limits<double>::quiet_NaN();
  double sum = 0;
  double lost = 0;  // to rounding in `sum`, so that the total does not depend on how the parts were cut
  std::int64_t count = 0;

  // A NaN spoils the sum, and is the minimum or maximum only of nothing else.
  void add(const Aggregate& part) {
    if (part.min < min || std::isnan(min)) min = part.min;
    if (part.max > max || std::isnan(max)) max = part.max;
    const double rounded = sum + part.sum;
    const double taken = rounded - sum;
    lost += part.lost + ((sum - (rounded - taken)) + (part.sum - taken));
    sum = rounded;
    count += part.count;
  }

  double total() const { return std::isfinite(lost) ? sum + lost : sum; }
};

// Each tier's aggregates, in order of time.
using Rollups = PerTier<std::vector<Aggregate>>;

// `points` are in order of time. A window with only stale markers has a count of 0.
inline Rollups roll_up(std::span<const Point> points) {
  Rollups rollups;
  const auto add = [&rollups](const Tier& tier, const Aggregate& part) {
    std::vector<Aggregate>& windows = rollups[tier.index];
    if (windows.empty() || part.start >= windows.back().start + tier.width)
      windows.push_back({.start = window_start(part.start, tier.width)});
    windows.back().add(part);
  };
  for (const Point& point : points) {
    add(tiers[0], point.is_stale_marker()
                      ? Aggregate{.start = point.time}
                      : Aggregate{point.time, point.value, point.value, point.value, 0, 1});
  }
  for (const Tier& tier : std::span(tiers).subspan(1)) {
    for (const Aggregate& part : rollups[tier.index - 1]) add(tier, part);
  }
  return rollups;
}

}  // namespace onehop::store::series
