// What the store must answer, worked out in the plainest way.
#pragma once

#include <cmath>
#include <map>

#include <gmock/gmock.h>

#include "onehop/store/series/archive.hpp"

namespace onehop::store::series {

inline const double stale_marker = std::bit_cast<double>(0x7ff0000000000002);

// A cell as Node::query() gives it. Null is 0.
inline std::int64_t number(const std::string& cell) {
  std::int64_t value = 0;
  for (const unsigned char byte : cell) value = value << 8 | byte;
  return value;
}

struct Model : std::map<Time, double> {
  void write(const Points& points) {
    for (const Point& point : points) (*this)[point.time] = point.value;
  }

  Points points(Range range = all_time) const {
    Points points;
    for (auto at = lower_bound(range.from); at != lower_bound(range.to); ++at)
      points.push_back({at->first, at->second});
    return points;
  }

  // Sums are taken in 113 bits, and rounded once.
  std::vector<Rollup> rollups(Time width, Range range = all_time) const {
    std::vector<Rollup> rollups;
    __float128 sum = 0;
    for (const auto& [time, value] : *this) {
      const auto start =
          width * static_cast<Time>(std::floor(static_cast<double>(time) / static_cast<double>(width)));
      if (start >= range.to || start + width <= range.from || Point{time, value}.is_stale_marker()) continue;
      if (rollups.empty() || rollups.back().start != start) {
        rollups.push_back({start, value, value, 0, 0});
        sum = 0;
      }
      Rollup& last = rollups.back();
      last = {start, std::min(last.min, value), std::max(last.max, value), static_cast<double>(sum += value),
              *last.count + 1};
    }
    return rollups;
  }
};

inline bool operator==(const Rollup& a, const Rollup& b) {
  return std::tie(a.start, a.min, a.max, a.sum, a.count) == std::tie(b.start, b.min, b.max, b.sum, b.count);
}
inline void PrintTo(const Rollup& rollup, std::ostream* out) {
  *out << fmt::format("{}:{}..{} sum {} of {}", rollup.start, rollup.min, rollup.max, rollup.sum,
                      rollup.count.value_or(-1));
}
inline void PrintTo(const Point& point, std::ostream* out) {
  *out << fmt::format("{}:{}", point.time, point.value);
}

}  // namespace onehop::store::series
