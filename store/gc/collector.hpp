// Removes the chunks that nothing refers to, beside uploads that deduplicate against them.
//
//   An upload:   holds the chunk, reads its mark, writes the row that names it, releases the hold.
//   A collector: marks the chunk, reads the holds, reads the rows, deletes the chunk.
//
// If the upload misses the mark, its hold came first. The collector then finds the hold or, if that is gone,
// the row. If the upload sees the mark, it writes the chunk again, and that copy survives: the mark and the
// delete carry the timestamp of the copy that the collector saw. So the grace adds nothing to safety, and a
// collector may freeze or crash anywhere, beside any number of others.
//
// A mark costs the next upload a write, so a first look at the rows picks the chunks that are worth marking.
#pragma once

#include "onehop/store/gc/collection.hpp"

namespace onehop::store {

// Requests may outlast a run that throws: keep it until the session is closed.
class Collector {
 public:
  Collector(Database& database, const GcOptions& options, Progress& progress)
      : collection_{database, options, progress} {}

  // Any failed read ends it, before anything is deleted on that evidence.
  Task<GcTally> run();

 private:
  struct Written {
    std::optional<net::WriteTime> data;
    std::optional<net::WriteTime> stored_in;  // A download that finds no data writes this alone.
  };
  struct Suspect {
    Digest id;
    net::WriteTime written;
    bool in_use = false;
  };

  Task<> list_held_chunks(Referrer::Visit visit);
  Task<std::optional<Suspect>> condemn(Digest id);
  Task<> remove_unused(std::vector<Suspect> suspects);
  Task<> remove(Suspect suspect);

  Collection collection_;
  Database& database_ = collection_.database;
  std::vector<std::unique_ptr<Referrer>> referrers_ = all_referrers(collection_);
  std::int64_t& removals_ = database_.stats.counter("gc_chunks_removed_total", "Chunks that were collected.");

  Query<Written(Digest)> select_written_{
      database_, "SELECT writetime(data), writetime(stored_in) FROM $.chunks WHERE key = ?"};
  Write<net::WriteTime, Digest> mark_{database_, "UPDATE $.chunks SET condemned = ? WHERE key = ?"};
  Write<Digest> delete_{database_, "DELETE FROM $.chunks WHERE key = ?"};
};

}  // namespace onehop::store
