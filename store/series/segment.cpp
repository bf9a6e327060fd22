#include "onehop/store/series/segment.hpp"

#include "onehop/store/digest.hpp"
#include "onehop/store/series/block.hpp"

namespace onehop::store::series {
namespace {

constexpr std::array<double Aggregate::*, 4> figures{&Aggregate::min, &Aggregate::max, &Aggregate::sum,
                                                     &Aggregate::lost};

std::string key_of(const SeriesId& series, net::WriteTime stamp, std::string_view block) {
  Hasher hasher;
  hasher.add(series.view());
  hasher.add(std::to_string(stamp.time_since_epoch().count()));
  hasher.add(block);
  return std::string(hasher.finish().view().substr(0, Segment::key_size));
}

}  // namespace

Segment Segment::of(const SeriesId& series, Time until, std::span<const Point> points, net::WriteTime stamp) {
  std::string block;
  encode_block(points, block);
  Segment segment{.until = until,
                  .first = points.front().time,
                  .last = points.back().time,
                  .count = static_cast<std::uint16_t>(points.size()),
                  .block = Bytes(std::move(block))};
  if (segment.is_tail()) return segment;

  segment.key = key_of(series, stamp, segment.block);
  segment.edges = roll_up(points);
  for (std::vector<Aggregate>& windows : segment.edges) {
    if (windows.size() > 2) windows = {windows.front(), windows.back()};
  }
  return segment;
}

std::string Segment::encode() const {
  std::string data;
  cql::Writer out(data);
  out.number(first);
  out.number(last);
  out.number(count);
  if (is_tail()) return data.append(block.view());

  out.raw(key);
  for (const std::vector<Aggregate>& windows : edges) {
    for (const Aggregate& window : windows) {
      for (const auto figure : figures) out.number(std::bit_cast<std::uint64_t>(window.*figure));
      out.short_count(window.count);
    }
  }
  return data;
}

Segment Segment::decode(Time until, const Bytes& data) {
  cql::Reader in(data);
  Segment segment{until, in.number<Time>(), in.number<Time>(), in.number<std::uint16_t>()};
  if (!all_time.holds(segment.first) || !all_time.holds(segment.last))
    throw cql::Malformed("a segment has impossible times");
  if (segment.is_tail()) {
    segment.block = data.slice(in.rest());
    return segment;
  }

  segment.key = in.raw(key_size);
  for (const Tier& tier : tiers) {
    std::vector<Aggregate>& windows = segment.edges[tier.index];
    for (const Time time : {segment.first, segment.last}) {
      Aggregate window{.start = window_start(time, tier.width)};
      if (!windows.empty() && windows.back().start == window.start) break;
      for (const auto figure : figures) window.*figure = std::bit_cast<double>(in.number<std::uint64_t>());
      window.count = in.number<std::uint16_t>();
      windows.push_back(window);
    }
  }
  return segment;
}

}  // namespace onehop::store::series
