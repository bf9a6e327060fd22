// What the log holds: a run of entries, each a series' id and one change to it.
//
//   0                              the series is deleted
//   1 to 15, then that many pairs  a time in 6 bytes and a value in 8
//   255, a length in 4 bytes       a block (see block.hpp)
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "onehop/store/series/key.hpp"
#include "onehop/store/series/point.hpp"

namespace onehop::store::series {

// The entries that one request has for one shard, cut into rows for the log.
struct Entries {
  static constexpr std::size_t row_size = 128 * 1024;  // A row ends with the entry that passes it.

  void add_points(const SeriesId& id, std::span<const Point> added);
  void add_deletion(const SeriesId& id);

  std::vector<std::string> rows;
  std::size_t points = 0;
};

// One series' entries in the order of the log, without their ids. They stay encoded until they are needed.
using Changes = std::string;
using ChangesBySeries = boost::unordered_flat_map<SeriesId, Changes>;

// Appends each entry to its series' changes, and gives the number of points that it took.
enum class Take : bool { listed_series, all_series };
std::size_t sort_entries(std::string_view entries, Take take, ChangesBySeries& changes);

// What a series' changes come to.
struct Delta {
  bool deletes = false;  // all that came before
  Points points{};       // in order of time, with the last value of each time
};
Delta replay(std::string_view changes);

}  // namespace onehop::store::series
