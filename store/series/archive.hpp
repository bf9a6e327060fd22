#pragma once

#include "onehop/store/content_table.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/series/log.hpp"
#include "onehop/store/series/segment.hpp"

namespace onehop::store::series {

// An aggregate as its row has it.
struct Rollup {
  Time start;
  double min;
  double max;
  double sum;
  std::optional<std::int64_t> count;  // RHQ kept none. Its average then stands in for the sum.

  static Rollup of(const Aggregate& whole) {
    return {whole.start, whole.min, whole.max, whole.total(), whole.count};
  }
  double average() const { return sum / static_cast<double>(count.value_or(1)); }
};

// A seal has replaced the block since its segment was read, or else it is lost.
struct MissingBlock : Error {
  MissingBlock() : Error(Failure::damaged, "a block of the stored points is missing") {}
};

// What has been sealed: each series' segments, their blocks, and its rollups.
class Archive {
 public:
  explicit Archive(Database& database, const net::RequestOptions& level = regular_level);

  // The segments that may have points in the range.
  Task<Segments> segments(SeriesId series, Range range);
  // Reads these segments' blocks, side by side. Throws MissingBlock.
  Task<> load(std::vector<Segment*> segments, ContentTable::Keep keep);
  // The windows that start within the range, and at most `limit`.
  Task<std::vector<Rollup>> rollups(SeriesId series, const Tier& tier, Range range, std::size_t limit) const;

  // The writes to one series' segments and rollups make one mutation if they are in one batch. A `ttl` is in
  // seconds, and 0 is for ever.
  net::BoundWrite put(const SeriesId& series, const Segment& segment) const;
  net::BoundWrite put(const SeriesId& series, const Tier& tier, const Rollup& rollup, std::int32_t ttl,
                      net::WriteTime time) const;
  net::BoundWrite put_block(const Segment& segment) const;
  net::BoundWrite erase_segments(const SeriesId& series, Time after, Time until, net::WriteTime time) const {
    return delete_segments_(time, series, after, until);
  }
  void erase_series(net::Batch& batch, const SeriesId& series, net::WriteTime time) const;
  net::BoundWrite erase_block(std::string_view key) const { return delete_block_(key); }

 private:
  struct SegmentRow {
    SeriesId series;
    Time until;
    Bytes data;
    net::WriteTime written;
    std::optional<std::int32_t> ttl;
  };
  struct Lookup {
    SeriesId series;
    Segments found{};
  };

  Task<> look_up(Time after, std::span<Lookup* const> lookups) const;
  Task<> load_one(Segment& segment, ContentTable::Keep keep);

  Database& database_;
  const net::RequestOptions& level_;
  ContentTable blocks_{database_, "series_blocks", {.deletable = false, .small_rows = true}};
  Coalescer<Time, Lookup> lookups_;

  Query<SegmentRow(std::vector<SeriesId>, Time, std::int32_t)> select_segments_{database_, R"(
      SELECT series, until, data, writetime(data), ttl(data) FROM $.series_segments
      WHERE series IN ? AND until > ? PER PARTITION LIMIT ?)"};
  Write<std::int32_t, std::string, SeriesId, Time> insert_segment_{
      database_, "UPDATE $.series_segments USING TTL ? SET data = ? WHERE series = ? AND until = ?"};
  Write<net::WriteTime, SeriesId, Time, Time> delete_segments_{
      database_,
      "DELETE FROM $.series_segments USING TIMESTAMP ? WHERE series = ? AND until > ? AND until < ?"};
  Write<net::WriteTime, SeriesId> delete_all_segments_{
      database_, "DELETE FROM $.series_segments USING TIMESTAMP ? WHERE series = ?"};

  Query<Rollup(SeriesId, std::int8_t, Time, Time, std::int32_t)> select_rollups_{database_, R"(
      SELECT start, min, max, sum, count FROM $.series_rollups
      WHERE series = ? AND tier = ? AND start >= ? AND start < ? LIMIT ?)"};
  Write<SeriesId, std::int8_t, Time, double, double, double, std::optional<std::int64_t>, std::int32_t,
        net::WriteTime>
      insert_rollup_{database_, R"(
      INSERT INTO $.series_rollups (series, tier, start, min, max, sum, count) VALUES (?, ?, ?, ?, ?, ?, ?)
      USING TTL ? AND TIMESTAMP ?)"};
  Write<net::WriteTime, SeriesId> delete_all_rollups_{
      database_, "DELETE FROM $.series_rollups USING TIMESTAMP ? WHERE series = ?"};

  Write<std::int32_t, Bytes, std::string_view> insert_block_{
      database_, "UPDATE $.series_blocks USING TTL ? SET data = ? WHERE key = ?"};
  Write<std::string_view> delete_block_{database_, "DELETE FROM $.series_blocks WHERE key = ?"};
};

}  // namespace onehop::store::series
