#pragma once

#include "onehop/store/series/appender.hpp"
#include "onehop/store/series/reading.hpp"
#include "onehop/store/series/registrar.hpp"

namespace onehop::store::series {

struct Answer {
  std::optional<Tier> tier;  // none for raw points
  std::vector<Trace> traces;
};

// One thread's access to the series. Points go to the log (log.hpp), a Sealer moves them to the archive
// (sealer.hpp), and a query sees both (reading.hpp).
class SeriesStore {
 public:
  SeriesStore(Database& database, SeriesOptions options)
      : database_(database), options_(std::move(options)) {}

  Batch new_batch() const { return Batch(options_.retention.raw_range(now())); }
  Task<> write(const Batch& batch);

  // Throws Error if there are more than a query may have.
  Task<std::vector<Series>> find(const Selector& selector) const {
    return catalog_.find(selector, options_.max_query_series);
  }
  Task<Page<Series>> list(PageRequest request) const { return catalog_.list(std::move(request)); }

  // Raw points without a tier. `already` counts against the limit of points, for a request of several
  // queries.
  Task<Answer> read(std::vector<Series> series, Range range, std::optional<Tier> tier,
                    std::size_t already = 0);
  // In the finest resolution that is still kept for the range and gives a number of points fit for a chart.
  Task<Answer> read_for_chart(std::vector<Series> series, Range range);

  // Once this ends, no instance serves their points, and whatever is written to them starts afresh.
  Task<> erase(std::vector<Series> series);

  Time now() const { return to_time(database_.session.timestamps().now()); }
  Database& database() const { return database_; }

 private:
  Task<> log_deletion(std::span<const Series> series);
  Task<> append(std::span<const Entries> by_shard);

  Database& database_;
  SeriesOptions options_;
  Log log_{database_};
  Appender appender_{database_, options_.max_backlog};
  Archive archive_{database_};
  Catalog catalog_{database_};
  Registrar registrar_{database_, catalog_, *options_.known};
  std::int64_t& written_ = database_.stats.counter("series_points_written_total", "Points acknowledged.");
};

}  // namespace onehop::store::series
