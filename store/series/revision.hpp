#pragma once

#include <functional>

#include "onehop/store/series/segment.hpp"

namespace onehop::store::series {

// A block's points with newer ones laid over them. The block may be empty.
Points overlay(std::string_view block, std::span<const Point> newer);

// Points from the log, set against a series' sealed segments. The sealer stores what comes of it, and a query
// lays it over what is stored, so the answer is the same before and after sealing.
class Revision {
 public:
  // The segments that it needs are those of whole days.
  static Range days_of(std::span<const Point> points) {
    return {window_start(points.front().time, day), window_start(points.back().time, day) + day};
  }

  // `points` are in order of time, and must outlive it. Adds an empty tail if they need one.
  Revision(Segments segments, std::span<const Point> points);

  Segments& segments() { return segments_; }
  // The new points that fall into this segment.
  std::span<const Point> points_for(std::size_t segment) const;
  // The segments that have any.
  std::vector<Segment*> touched();

  // Gives the new value of every window that has a new point. The touched segments must be loaded;
  // `take_merged` gets each one's index, and its old and new points together.
  using TakeMerged = std::function<void(std::size_t, std::span<const Point>)>;
  Rollups apply(const TakeMerged& take_merged = {}) const;

 private:
  Segments segments_;
  std::span<const Point> points_;
};

}  // namespace onehop::store::series
