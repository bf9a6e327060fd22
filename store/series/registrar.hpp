#pragma once

#include "onehop/store/series/batch.hpp"
#include "onehop/store/series/catalog.hpp"
#include "onehop/store/series/known_series.hpp"

namespace onehop::store::series {

// Keeps the series that are written in the catalog, without a write to it for each request.
//
// Instances remember what they have registered, so a deletion first suspends that memory: it posts a notice
// in the series' slot, and waits until every instance must have seen it. Until the notice runs out, writes
// to that slot register their series each time, and what was remembered before it never counts again. The
// catalog's rows are deleted as of the notice's end, so whatever is registered after that survives.
//
// The notices are not those of deletion.hpp, or every deleted blob would have series registered anew.
class Registrar {
 public:
  Registrar(Database& database, const Catalog& catalog, KnownSeries& known)
      : database_(database), catalog_(catalog), known_(known) {}

  // Call it after the points are in the log.
  Task<> ensure(const Batch& batch);
  // Gives the time as of which to remove the series from the catalog.
  Task<net::WriteTime> suspend(std::span<const Series> series);

 private:
  using Slot = std::int16_t;

  Task<> read_notices();

  Database& database_;
  const Catalog& catalog_;
  KnownSeries& known_;
  std::array<net::WriteTime, 256> suspended_until_{};
  Instant valid_until_;
  std::int64_t& registered_ =
      database_.stats.counter("series_registered_total", "Series written to the index.");

  Query<std::tuple<Slot, net::WriteTime>()> select_notices_{
      database_, "SELECT slot, until FROM $.series_notices WHERE part = 0"};
  Write<net::WriteTime, Slot> post_notice_{
      database_, "UPDATE $.series_notices SET until = ? WHERE part = 0 AND slot = ?"};
};

}  // namespace onehop::store::series
