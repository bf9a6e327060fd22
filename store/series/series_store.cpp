#include "onehop/store/series/series_store.hpp"

#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr Time chart_points = 1000;
constexpr Time longest_raw_chart = day;

// What a chart would have to show.
struct Extent {
  Range range;
  bool few_points = false;
};

// Narrows a range to the days that have points.
Extent extent_of(const std::vector<Trace>& daily, Range asked) {
  Extent extent{{all_time.to, all_time.from}, true};
  for (const Trace& trace : daily) {
    std::int64_t points = 0;
    for (const Rollup& rollup : trace.rollups) {
      extent.range = {std::min(extent.range.from, rollup.start),
                      std::max(extent.range.to, rollup.start + day)};
      points += rollup.count.value_or(0);
    }
    extent.few_points = extent.few_points && points <= chart_points;
  }
  extent.range = {std::max(extent.range.from, asked.from), std::min(extent.range.to, asked.to)};
  return extent;
}

bool has_points(const Trace& trace) {
  return !trace.points.empty() || !trace.rollups.empty();
}

}  // namespace

Task<> SeriesStore::write(const Batch& batch) {
  for (Shard shard = 0; shard < shard_count; ++shard) {
    if (batch.entries()[shard].points > 0) co_await appender_.check_room(shard);
  }
  co_await append(batch.entries());
  co_await registrar_.ensure(batch);
  written_ += static_cast<std::int64_t>(batch.points());
}

Task<> SeriesStore::append(std::span<const Entries> by_shard) {
  std::vector<Shard> shards;
  for (Shard shard = 0; shard < shard_count; ++shard) {
    if (!by_shard[shard].rows.empty()) shards.push_back(shard);
  }
  co_await in_parallel(shard_count, shards.size(),
                       [&](std::size_t i) { return appender_.append(shards[i], by_shard[shards[i]]); });
}

Task<Answer> SeriesStore::read(std::vector<Series> series, Range range, std::optional<Tier> tier,
                               std::size_t already) {
  Reading reading(database_, archive_, options_, std::move(series));
  co_await reading.read_log(log_);
  co_return Answer{tier, co_await reading.read(tier, range, options_.max_query_points - already)};
}

Task<Answer> SeriesStore::read_for_chart(std::vector<Series> series, Range range) {
  const std::size_t most = options_.max_query_points;
  Reading reading(database_, archive_, options_, std::move(series));
  co_await reading.read_log(log_);

  const Time moment = now();
  Extent extent{{range.from, range.to >= all_time.to ? std::max(moment, range.from) : range.to}};
  if (range.from <= all_time.from || (range.to >= all_time.to && moment - range.from > longest_raw_chart))
    extent = extent_of(co_await reading.read(tiers.back(), range, most), range);
  const Time span = extent.range.to - extent.range.from;

  std::vector<std::optional<Tier>> suitable;
  const Retention& retention = options_.retention;
  if ((extent.few_points || span <= longest_raw_chart) &&
      extent.range.from >= retention.raw_range(moment).from)
    suitable.emplace_back();
  for (const Tier& tier : tiers) {
    if (&tier == &tiers.back() || (span <= chart_points * tier.width &&
                                   extent.range.from >= retention.rollup_range(tier, moment).from)) {
      suitable.emplace_back(tier);
    }
  }

  // Migrated series have no raw points, and their finer tiers may have expired by RHQ's rules.
  std::optional<Answer> finest;
  for (const std::optional<Tier>& tier : suitable) {
    Answer answer{tier, co_await reading.read(tier, range, most)};
    if (std::ranges::any_of(answer.traces, has_points)) co_return answer;
    if (!finest) finest = std::move(answer);
  }
  co_return std::move(*finest);
}

// The deletion is logged twice. The first time, so that a crash cannot leave points that the catalog no
// longer leads to. The second, for a write that came after that and still found its series in the catalog.
Task<> SeriesStore::erase(std::vector<Series> series) {
  if (series.empty()) co_return;
  const Duration skew = database_.terms().between_instances();
  const net::WriteTime time = co_await registrar_.suspend(series);
  co_await log_deletion(series);
  co_await catalog_.remove(series, time);
  co_await async::sleep_for(skew);
  co_await log_deletion(series);
  co_await async::sleep_for(skew);
}

Task<> SeriesStore::log_deletion(std::span<const Series> series) {
  std::array<Entries, shard_count> by_shard;
  for (const Series& one : series) by_shard[one.id.shard()].add_deletion(one.id);
  co_await append(by_shard);
}

}  // namespace onehop::store::series
