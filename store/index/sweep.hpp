// Measures indexes, and clears their dead cells away.
//
// A sweep picks a time so long ago that no write stamped before it can still be acknowledged, and reads the
// index from every replica. Where a stretch of keys is rich in dead cells, one mutation deletes the stretch
// as of that time and puts its live pairs back a microsecond later. Newer writes beat both.
//
// A tombstone for each run of dead cells would spare the copying, but leave two markers for each live pair
// for every scan to meet until gc_grace_seconds have passed.
#pragma once

#include "onehop/store/index/catalog.hpp"
#include "onehop/store/job.hpp"

namespace onehop::store::indexes {

// Any number of sweeps may run at once, beside any writes.
class Sweeper {
 public:
  struct Outcome {
    Size size{};
    std::uint64_t cleared = 0;    // dead cells
    std::uint64_t postponed = 0;  // dead cells that are too new
    bool met_new_rows = false;    // live or dead
    bool replica_away = false;    // so it was only measured
  };

  Sweeper(Database& database, Options options)
      : database_(database), catalog_(database, std::move(options)) {}

  // Completes the drop of an index, if one was cut short. The empty name is the list of names.
  Task<Outcome> sweep(std::string name);
  // Sweeps every index, and waits if need be until the writes so far are old enough. Gives the number of dead
  // cells cleared, and throws if a replica is away.
  Task<std::uint64_t> sweep_all(Progress& progress);
  // Does this process's chores until it is cancelled.
  Task<> run(Progress& progress);

  // How old a dead cell must be.
  Duration horizon() const;

 private:
  Task<Outcome> clear(const Index& index);
  void report(const std::string& name, Size size);

  Database& database_;
  Catalog catalog_;
  std::set<Id> interrupted_;  // where a tombstone may have missed a replica
  std::map<std::string, std::int64_t*> nearly_full_;
  std::int64_t& sweeps_ = database_.stats.counter("index_sweeps_total", "Passes over one index.");
  std::int64_t& cleared_ =
      database_.stats.counter("index_cleared_total", "Deleted keys that sweeps have cleared away.");
};

// For as long as a server runs.
Job background_sweep(Options options, Progress& progress);
// For `onehop sweep`.
Job full_sweep(Options options, Progress& progress);

}  // namespace onehop::store::indexes
