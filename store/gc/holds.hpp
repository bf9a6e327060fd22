// The writer's half of garbage collection (collector.hpp has the other).
//
// Between storing a chunk and writing the row that names it, nothing refers to the chunk. So a writer first
// holds it, and lets go only once that row is acknowledged. A hold covers its own items and no others, so a
// writer that is frozen or has crashed keeps nothing else from being collected, and can be given hours.
#pragma once

#include "onehop/store/database.hpp"

namespace onehop::store {

// One thread's statements on `holds`.
struct Holds {
  Database& database;
  const Write<net::WriteTime, cql::Uuid, std::string_view> insert{
      database, "UPDATE $.holds SET lapses = ? WHERE key = ? AND item = ?"};
  const Write<cql::Uuid> release{database, "DELETE FROM $.holds WHERE key = ?"};
};

// What one write, or several, keep from the collector. Its last owner releases it, and nobody waits for that.
class Hold : public std::enable_shared_from_this<Hold> {
 public:
  // Throws Error if this instance must not write.
  explicit Hold(const Holds& holds);
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  ~Hold();

  // `item` is the key of a chunk or of a message.
  net::BoundWrite add(std::string_view item);

  // Runs the write that refers to the items, which must own its arguments. Throws Error if the hold is too
  // old to be relied on. A write that fails may still be applied, so the hold then stays until it lapses.
  Task<> commit(Task<> write);

  Duration age() const { return holds_.database.write_time() - opened_; }

 private:
  static Task<> commit_in_time(std::shared_ptr<Hold> self, Task<> write);
  void check_age() const;

  const Holds& holds_;
  cql::Uuid key_;
  net::WriteTime opened_;
  net::WriteTime::duration longest_;
  bool has_items_ = false;
  int commits_in_doubt_ = 0;
};

}  // namespace onehop::store
