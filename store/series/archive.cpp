#include "onehop/store/series/archive.hpp"

#include "onehop/store/envelope.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr std::size_t series_per_request = 32;
constexpr std::size_t requests_per_lane = 2;
constexpr std::int32_t segments_per_page = 256;
constexpr std::size_t blocks_at_once = 32;
constexpr std::int32_t block_outlives_segment = 3600;  // in seconds

}  // namespace

Archive::Archive(Database& database, const net::RequestOptions& level)
    : database_(database),
      level_(level),
      lookups_(database.session.executor(), {series_per_request, requests_per_lane},
               std::bind_front(&Archive::look_up, this)) {}

Task<Segments> Archive::segments(SeriesId series, Range range) {
  Segments segments;
  for (Time after = range.from;; after = segments.back().until) {
    Lookup page{series};
    co_await lookups_.submit(after, page);
    for (Segment& segment : page.found) {
      if (segments.emplace_back(std::move(segment)).until >= range.to) co_return segments;
    }
    if (page.found.size() < segments_per_page) co_return segments;
  }
}

Task<> Archive::look_up(Time after, std::span<Lookup* const> lookups) const {
  std::vector<SeriesId> ids;
  for (const Lookup* lookup : lookups) ids.push_back(lookup->series);
  net::RequestOptions options = level_;
  options.token = net::token_of(ids.front().view());
  for (const SegmentRow& row : co_await select_segments_(ids, after, segments_per_page).rows(options)) {
    for (Lookup* lookup : lookups) {
      if (lookup->series != row.series) continue;
      Segment& segment = lookup->found.emplace_back(Segment::decode(row.until, row.data));
      segment.written = row.written;
      segment.ttl = row.ttl ? std::max(*row.ttl, 1) : 0;
    }
  }
}

Task<> Archive::load(std::vector<Segment*> segments, ContentTable::Keep keep) {
  std::erase_if(segments, [](const Segment* segment) { return segment->is_tail(); });
  co_await in_parallel(blocks_at_once, segments.size(),
                       [&](std::size_t i) { return load_one(*segments[i], keep); });
}

Task<> Archive::load_one(Segment& segment, ContentTable::Keep keep) {
  std::optional<Bytes> block = co_await blocks_.read(segment.key, keep);
  if (!block) throw MissingBlock();
  segment.block = std::move(*block);
}

Task<std::vector<Rollup>> Archive::rollups(SeriesId series, const Tier& tier, Range range,
                                           std::size_t limit) const {
  std::vector<Rollup> rollups;
  auto pager = select_rollups_(series, tier.index, range.from, range.to, static_cast<std::int32_t>(limit))
                   .pages(5000, level_);
  while (const auto page = co_await pager.next()) {
    for (const Rollup& rollup : *page) rollups.push_back(rollup);
  }
  co_return rollups;
}

net::BoundWrite Archive::put(const SeriesId& series, const Segment& segment) const {
  return insert_segment_(segment.ttl, segment.encode(), series, segment.until);
}

net::BoundWrite Archive::put(const SeriesId& series, const Tier& tier, const Rollup& rollup, std::int32_t ttl,
                             net::WriteTime time) const {
  return insert_rollup_(series, tier.index, rollup.start, rollup.min, rollup.max, rollup.sum, rollup.count,
                        ttl, time);
}

net::BoundWrite Archive::put_block(const Segment& segment) const {
  return insert_block_(segment.ttl == 0 ? 0 : segment.ttl + block_outlives_segment,
                       seal(segment.key, segment.block), segment.key);
}

void Archive::erase_series(net::Batch& batch, const SeriesId& series, net::WriteTime time) const {
  batch.add(delete_all_segments_(time, series));
  batch.add(delete_all_rollups_(time, series));
}

}  // namespace onehop::store::series
