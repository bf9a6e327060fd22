#include "onehop/store/series/batch.hpp"

#include <fmt/format.h>

#include "onehop/store/error.hpp"

namespace onehop::store::series {

std::string Batch::objection(Time time) const {
  if (all_time.holds(time)) return fmt::format("the time {} is older than raw points are kept", time);
  return fmt::format("the time {} is not in milliseconds between the years 1900 and 2200", time);
}

void Batch::add(std::string_view name, std::span<Label> labels, std::span<const Point> points) {
  check_room(points.size());
  if (series_.size() == most_series)
    throw Error(Failure::too_large, fmt::format("a request may have at most {} series", most_series));
  const std::size_t offset = keys_.size();
  append_key(keys_, name, labels);
  if (points.empty()) return keys_.resize(offset);

  const std::string_view key = std::string_view(keys_).substr(offset);
  const SeriesId id = SeriesId::of(key);
  series_.push_back({id, static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(key.size())});
  entries_[id.shard()].add_points(id, points);
  points_ += points.size();
}

void Batch::check_room(std::size_t points) const {
  if (points_ + points > most_points)
    throw Error(Failure::too_large, fmt::format("a request may have at most {} points", most_points));
}

}  // namespace onehop::store::series
