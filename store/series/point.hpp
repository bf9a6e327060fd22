#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

namespace onehop::store::series {

// Milliseconds since 1970, or a length of time in them.
using Time = std::int64_t;

inline constexpr Time hour = 3'600'000;
inline constexpr Time day = 24 * hour;

// The start of the UTC window of this width that holds `time`.
constexpr Time window_start(Time time, Time width) {
  return time - (time % width + width) % width;
}

struct Range {
  Time from;  // inclusive
  Time to;    // exclusive

  bool holds(Time time) const { return from <= time && time < to; }
};

// From 1900 to 2200. This bounds a series' partitions, and no present time in finer units fits.
inline constexpr Range all_time{-2'208'988'800'000, 7'258'118'400'000};

struct Point {
  Time time;
  double value;

  std::uint64_t bits() const { return std::bit_cast<std::uint64_t>(value); }
  // The NaN with which Prometheus says that a series has ended. It is no measurement.
  bool is_stale_marker() const { return bits() == 0x7ff0000000000002; }
  bool operator==(const Point& other) const { return time == other.time && bits() == other.bits(); }
};
using Points = std::vector<Point>;

struct Tier {
  std::int8_t index;  // in `tiers`, and in the table of aggregates
  std::string_view name;
  Time width;
};
inline constexpr std::array<Tier, 3> tiers{{{0, "1h", hour}, {1, "6h", 6 * hour}, {2, "24h", day}}};

template <class T>
using PerTier = std::array<T, tiers.size()>;

}  // namespace onehop::store::series
