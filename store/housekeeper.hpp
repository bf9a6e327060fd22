#pragma once

#include "onehop/store/delete_watcher.hpp"
#include "onehop/store/schema.hpp"

namespace onehop::store {

// Opens the keyspace and keeps the process's Instance current. Give it a session that serves no requests: if
// its reads queued behind theirs, the lease would lapse just when the optimistic reads are needed most.
class Housekeeper {
 public:
  Housekeeper(net::Session& session, Instance& instance);

  // Once this ends, stores may be used on any thread. It waits for as long as too few nodes are up, and
  // throws Error for what the operator must change.
  Task<> start();
  // Await it, and then close the session.
  Task<> stop();

 private:
  using Chore = Task<> (Housekeeper::*)();

  Task<> repeat(Chore chore, Duration pause);
  Task<> poll_deletes() { return deletes_.poll(); }
  Task<> replay_deletes() { return deletes_.replay(); }
  Task<> check_cluster();

  Database database_;
  Schema schema_{database_};
  DeleteWatcher deletes_{database_};
  async::Scope scope_;
  bool writable_ = true;
};

}  // namespace onehop::store
