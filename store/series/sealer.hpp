// Moves points from the log into each series' segments and rollups, a shard at a time:
//
// 1. Claim the shard, and read its closed epochs.
// 2. Freeze them: record how far we read. A successor reads later and at least as far, so it applies every
//    change that we may apply, and its writes cover ours.
// 3. Apply each series' changes (see series_seal.hpp).
// 4. Commit: mark the epochs as sealed, so that readers pass over them.
// 5. Delete unused blocks, and then the epochs. While an epoch is left, some sealer will come back.
#pragma once

#include "onehop/store/job.hpp"
#include "onehop/store/series/options.hpp"
#include "onehop/store/series/reclaimer.hpp"

namespace onehop::store::series {

class Sealer {
 public:
  Sealer(Database& database, SeriesOptions options);

  // Seals each shard whenever it is due, until it is cancelled. It outlives its failures.
  Task<> run();
  // Ends once all that was acknowledged before the call is sealed, by us or by another.
  Task<> catch_up(Progress& progress);
  // One seal of what is closed, if there is any and no other holds the shard.
  Task<> seal(Shard shard);

 private:
  Task<> seal_if_due(Shard shard);
  Task<bool> catch_up(Shard shard, Epoch last);
  Epoch last_closed() const { return calendar_.last_closed(database_.write_time()); }

  Database& database_;
  SeriesOptions options_;
  Calendar calendar_{database_.terms()};
  net::RequestOptions level_;
  Log log_{database_, level_};
  Archive archive_{database_, level_};
  Claim claim_{database_, level_};
  Reclaimer reclaimer_{database_, archive_, claim_, level_};

  std::array<std::int64_t, shard_count> backlogs_{};
  std::int64_t& backlog_ =
      database_.stats.gauge("series_unsealed_points", "About how many points are in the log.");
  std::int64_t& sealed_ =
      database_.stats.counter("series_points_sealed_total", "Points moved out of the log.");
  std::int64_t& failures_ =
      database_.stats.counter("series_seals_failed_total", "Seals that must be repeated.");
};

// Sealer::run() and Sealer::catch_up(), for a job's thread.
Job sealing_job(SeriesOptions options);
Job catch_up_job(SeriesOptions options, Progress& progress);

}  // namespace onehop::store::series
