#pragma once

#include <memory>
#include <optional>

#include "onehop/async/task.hpp"
#include "onehop/store/series/known_series.hpp"
#include "onehop/store/series/point.hpp"

namespace onehop::store::series {

// How long data is kept, counted from its own time. Absent means for ever.
struct Retention {
  std::optional<Time> raw{};
  PerTier<std::optional<Time>> rollups{};

  // What still counts, of raw points or of one tier's windows.
  Range raw_range(Time now) const { return {raw ? now - *raw : all_time.from, all_time.to}; }
  Range rollup_range(const Tier& tier, Time now) const {
    const auto& kept = rollups[tier.index];
    return {kept ? now - *kept : all_time.from, all_time.to};
  }

  // Raw points stay in Cassandra until their whole day has expired, and for a day more. So the rollups of a
  // point that was accepted are built from a complete day, even if sealing is many hours late.
  std::optional<Time> raw_expiry(Time time) const {
    return raw ? std::optional(window_start(time, day) + 2 * day + *raw) : std::nullopt;
  }
  Time first_complete_day(Time now) const {
    return raw ? window_start(now + hour - *raw, day) - day : all_time.from;
  }
};

struct SeriesOptions {
  Retention retention{};
  Duration seal_after = std::chrono::minutes(5);  // at the latest
  std::size_t max_backlog = 128'000'000;          // unsealed points, beyond which writes are refused
  std::size_t max_query_points = 2'000'000;
  std::size_t max_query_series = 10'000;

  // Copies of the options share it, so the threads of a process index a series once between them.
  std::shared_ptr<KnownSeries> known = std::make_shared<KnownSeries>();
};

}  // namespace onehop::store::series
