#pragma once

#include <optional>

#include "onehop/net/timestamps.hpp"
#include "onehop/store/series/aggregate.hpp"
#include "onehop/store/series/key.hpp"

namespace onehop::store::series {

// A stretch of a series' sealed points: those before `until`, and not before the previous segment's.
// Segments are only ever split, so a reader that pages through them during a change misses nothing.
//
// The last one, the tail, reaches to the end of time and holds its points itself, because it changes with
// every seal. Each of the others names a block.
struct Segment {
  static constexpr Time tail_end = std::numeric_limits<Time>::max();
  static constexpr std::size_t key_size = 16;

  // `points` are in order of time. A block's key covers its series and the seal's stamp too: no block is
  // shared, and no key comes back after its deletion.
  static Segment of(const SeriesId& series, Time until, std::span<const Point> points, net::WriteTime stamp);

  // The row's `data`. Decoding throws cql::Malformed.
  std::string encode() const;
  static Segment decode(Time until, const Bytes& data);

  bool is_tail() const { return until == tail_end; }

  Time until = tail_end;
  Time first = 0;
  Time last = 0;
  std::uint16_t count = 0;
  std::string key{};
  // Its share of each tier's first and last window, which are the only ones that reach into its neighbours.
  // With these, a change rebuilds its windows without reading any block but its own.
  Rollups edges{};
  Bytes block{};  // empty until it is loaded

  net::WriteTime written{};
  std::int32_t ttl = 0;
};

using Segments = std::vector<Segment>;

}  // namespace onehop::store::series
