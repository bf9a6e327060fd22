#include "onehop/store/series/reading.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/parallel.hpp"
#include "onehop/store/series/block.hpp"
#include "onehop/store/series/revision.hpp"

namespace onehop::store::series {
namespace {

constexpr std::size_t shards_at_once = 4;
constexpr std::size_t series_at_once = 32;
constexpr std::size_t most_points_inline = 32'768;  // More are worked through on another thread.
constexpr int most_attempts = 4;

std::span<const Point> within(std::span<const Point> points, Range range) {
  return {std::ranges::lower_bound(points, range.from, {}, &Point::time),
          std::ranges::lower_bound(points, range.to, {}, &Point::time)};
}

}  // namespace

Task<> Reading::read_log(const Log& log) {
  std::vector<Shard> shards;
  for (const Series& series : series_) {
    ChangesBySeries& changes = unsealed_[series.id.shard()];
    if (changes.empty()) shards.push_back(series.id.shard());
    changes.try_emplace(series.id);
  }
  co_await in_parallel(shards_at_once, shards.size(),
                       [&](std::size_t i) { return log.find_unsealed(shards[i], unsealed_[shards[i]]); });
}

Task<std::vector<Trace>> Reading::read(std::optional<Tier> tier, Range range, std::size_t most) {
  const Range kept = tier ? options_.retention.rollup_range(*tier, now_) : options_.retention.raw_range(now_);
  range = {std::max({range.from, kept.from, all_time.from}), std::min(range.to, all_time.to)};
  most_ = most;
  taken_ = 0;

  std::vector<Trace> traces;
  for (const Series& series : series_) traces.push_back({series.key});
  co_await in_parallel(series_at_once, range.from < range.to ? series_.size() : 0,
                       [&](std::size_t i) { return read_one(tier, range, series_[i], traces[i]); });
  co_return traces;
}

Task<> Reading::read_one(std::optional<Tier> tier, Range range, const Series& series, Trace& trace) {
  const Changes& changes = unsealed_[series.id.shard()].at(series.id);
  Delta delta;
  co_await compute(changes.size(), [&] { delta = replay(changes); });
  std::size_t share = 0;
  for (int attempt = 1;; ++attempt) {
    try {
      if (tier) {
        trace.rollups = co_await read_rollups(series.id, *tier, range, delta);
      } else {
        trace.points = co_await read_points(series.id, range, delta, share);
      }
      break;
    } catch (const MissingBlock&) {
      if (attempt == most_attempts) throw;
    }
  }
  take(share, trace.points.size() + trace.rollups.size());
}

Task<Points> Reading::read_points(SeriesId series, Range range, const Delta& delta, std::size_t& share) {
  const std::span<const Point> newer = within(delta.points, range);
  Segments stored;
  if (!delta.deletes) stored = co_await archive_.segments(series, range);
  Revision revision(std::move(stored), newer);

  Segments& segments = revision.segments();
  std::vector<Segment*> overlapping;
  std::size_t certain = 0;
  for (Segment& segment : segments) {
    if (segment.last >= range.from && segment.first < range.to) overlapping.push_back(&segment);
    if (range.holds(segment.first) && range.holds(segment.last)) certain += segment.count;
  }
  // Before they are loaded, or each of the series that are read side by side could fill the whole limit.
  take(share, std::max(certain, newer.size()));
  co_await archive_.load(overlapping, ContentTable::Keep::yes);

  Points points;
  co_await compute(certain + newer.size(), [&] {
    points.reserve(certain + newer.size());
    for (std::size_t index = 0; index < segments.size(); ++index) {
      const Points merged = overlay(segments[index].block, revision.points_for(index));
      const std::span<const Point> wanted = within(merged, range);
      points.insert(points.end(), wanted.begin(), wanted.end());
    }
  });
  co_return points;
}

Task<std::vector<Rollup>> Reading::read_rollups(SeriesId series, Tier tier, Range range, const Delta& delta) {
  const std::span<const Point> newer =
      within(delta.points,
             {window_start(range.from, tier.width), window_start(range.to - 1, tier.width) + tier.width});
  std::vector<Rollup> stored;
  Segments segments;
  if (!delta.deletes) {
    // Migrated windows need not start at a multiple of their width.
    stored =
        co_await archive_.rollups(series, tier, {range.from - tier.width + 1, range.to}, most_ - taken_ + 1);
    expect(stored.size());
    if (!newer.empty()) segments = co_await archive_.segments(series, Revision::days_of(newer));
  }

  Revision revision(std::move(segments), newer);
  const std::vector<Segment*> touched = revision.touched();
  co_await archive_.load(touched, ContentTable::Keep::yes);
  Rollups revised;
  co_await compute(newer.size() + touched.size() * largest_block, [&] { revised = revision.apply(); });

  std::vector<Rollup> fresh;
  for (const Aggregate& window : revised[tier.index]) {
    if (window.start >= options_.retention.first_complete_day(now_) ||
        !std::ranges::binary_search(stored, window.start, {}, &Rollup::start)) {
      fresh.push_back(Rollup::of(window));
    }
  }
  std::vector<Rollup> rollups;
  std::ranges::set_union(fresh, stored, std::back_inserter(rollups), {}, &Rollup::start, &Rollup::start);
  std::erase_if(rollups, [](const Rollup& rollup) { return rollup.count == 0; });
  co_return rollups;
}

Task<> Reading::compute(std::size_t points, std::function<void()> work) const {
  return async::offload_if(points > most_points_inline, database_.instance.cpu_pool.get_executor(),
                           std::move(work));
}

void Reading::expect(std::size_t points) const {
  if (taken_ + points <= most_) return;
  throw Error(
      Failure::too_broad,
      fmt::format("the answer would have more than {} points: ask for a shorter range, fewer series or "
                  "a coarser resolution",
                  options_.max_query_points));
}

void Reading::take(std::size_t& share, std::size_t points) {
  taken_ -= std::exchange(share, 0);
  expect(points);
  share = points;
  taken_ += points;
}

}  // namespace onehop::store::series
