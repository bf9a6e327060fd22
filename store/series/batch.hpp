#pragma once

#include "onehop/store/series/entries.hpp"

namespace onehop::store::series {

// The points of one request, checked and packed. Any thread may build it, and nothing is stored until the
// whole is given to the store.
class Batch {
 public:
  static constexpr std::size_t most_points = 2'000'000;
  static constexpr std::size_t most_series = 100'000;

  explicit Batch(Range accepted) : accepted_(accepted) {}

  bool accepts(Time time) const { return accepted_.holds(time); }
  // For a time that it does not accept.
  std::string objection(Time time) const;

  // Every point must be accepted. Throws Error for a bad name or label, and past the limits.
  void add(std::string_view name, std::span<Label> labels, std::span<const Point> points);
  // Throws Error if that many more points would pass the limit.
  void check_room(std::size_t points) const;

  std::size_t points() const { return points_; }
  std::span<const Entries> entries() const { return entries_; }  // by shard

  std::size_t series() const { return series_.size(); }
  const SeriesId& id(std::size_t index) const { return series_[index].id; }
  std::string_view key(std::size_t index) const {
    return std::string_view(keys_).substr(series_[index].key_offset, series_[index].key_size);
  }

 private:
  struct Member {
    SeriesId id;
    std::uint32_t key_offset;
    std::uint32_t key_size;
  };

  Range accepted_;
  std::array<Entries, shard_count> entries_;
  std::vector<Member> series_;
  std::string keys_;
  std::size_t points_ = 0;
};

}  // namespace onehop::store::series
