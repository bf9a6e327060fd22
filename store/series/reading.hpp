#pragma once

#include "onehop/store/series/archive.hpp"
#include "onehop/store/series/options.hpp"

namespace onehop::store::series {

// One series' part of an answer: its points, or else its rollups.
struct Trace {
  std::string key;
  Points points{};
  std::vector<Rollup> rollups{};
};

// One query's view of some series: what the log had for them, over what is sealed.
class Reading {
 public:
  Reading(Database& database, Archive& archive, const SeriesOptions& options, std::vector<Series> series)
      : database_(database), archive_(archive), options_(options), series_(std::move(series)) {}

  // Call it first.
  Task<> read_log(const Log& log);
  // Raw points without a tier. Throws Error for more than `most` points.
  Task<std::vector<Trace>> read(std::optional<Tier> tier, Range range, std::size_t most);

 private:
  Task<> read_one(std::optional<Tier> tier, Range range, const Series& series, Trace& trace);
  Task<Points> read_points(SeriesId series, Range range, const Delta& delta, std::size_t& share);
  Task<std::vector<Rollup>> read_rollups(SeriesId series, Tier tier, Range range, const Delta& delta);
  Task<> compute(std::size_t points, std::function<void()> work) const;
  void expect(std::size_t points) const;
  // Makes `points` one series' share of what is taken.
  void take(std::size_t& share, std::size_t points);

  Database& database_;
  Archive& archive_;
  const SeriesOptions& options_;
  std::vector<Series> series_;
  Time now_ = to_time(database_.session.timestamps().now());
  std::array<ChangesBySeries, shard_count> unsealed_;
  std::size_t most_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace onehop::store::series
