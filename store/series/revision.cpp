#include "onehop/store/series/revision.hpp"

#include <algorithm>

#include "onehop/store/series/block.hpp"

namespace onehop::store::series {
namespace {

// An empty aggregate for each window that has one of the points.
Rollups windows_of(std::span<const Point> points) {
  Rollups rollups;
  for (const Tier& tier : tiers) {
    for (auto point = points.begin(); point != points.end();) {
      const Time start = window_start(point->time, tier.width);
      rollups[tier.index].push_back({.start = start});
      point = std::find_if(point, points.end(),
                           [&](const Point& next) { return next.time >= start + tier.width; });
    }
  }
  return rollups;
}

void add_parts(Rollups& wanted, const Rollups& parts) {
  for (const Tier& tier : tiers) {
    std::vector<Aggregate>& windows = wanted[tier.index];
    for (const Aggregate& part : parts[tier.index]) {
      const auto window = std::ranges::lower_bound(windows, part.start, {}, &Aggregate::start);
      if (window != windows.end() && window->start == part.start) window->add(part);
    }
  }
}

}  // namespace

Points overlay(std::string_view block, std::span<const Point> newer) {
  Points older;
  if (!block.empty()) decode_block(block, older);
  if (newer.empty()) return older;
  Points merged(older.size() + newer.size());
  merged.erase(std::ranges::set_union(newer, older, merged.begin(), {}, &Point::time, &Point::time).out,
               merged.end());
  return merged;
}

Revision::Revision(Segments segments, std::span<const Point> points)
    : segments_(std::move(segments)), points_(points) {
  if (!points.empty() && (segments_.empty() || segments_.back().until <= points.back().time))
    segments_.emplace_back();
}

std::span<const Point> Revision::points_for(std::size_t segment) const {
  const auto end_of = [this](std::size_t index) {
    return std::ranges::lower_bound(points_, segments_[index].until, {}, &Point::time);
  };
  return {segment == 0 ? points_.begin() : end_of(segment - 1), end_of(segment)};
}

std::vector<Segment*> Revision::touched() {
  std::vector<Segment*> touched;
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    if (!points_for(index).empty()) touched.push_back(&segments_[index]);
  }
  return touched;
}

Rollups Revision::apply(const TakeMerged& take_merged) const {
  Rollups rollups = windows_of(points_);
  for (std::size_t index = 0; index < segments_.size(); ++index) {
    const Segment& segment = segments_[index];
    const std::span<const Point> newer = points_for(index);
    if (newer.empty() && !segment.is_tail()) {
      add_parts(rollups, segment.edges);
      continue;
    }
    const Points merged = overlay(segment.block, newer);
    add_parts(rollups, roll_up(merged));
    if (take_merged && !newer.empty()) take_merged(index, merged);
  }
  return rollups;
}

}  // namespace onehop::store::series
