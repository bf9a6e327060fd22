// Deleting rows that are read from one replica, or from a cache, so that once it is done nobody serves them.
//
// 1. Delete at ALL. If a replica is away, record the delete as pending, and delete at the regular level.
// 2. Post a notice in the key's slot. Every instance polls the slots (see delete_watcher.hpp): on a notice it
//    drops what it has cached from that slot, and while the slot has pending deletes it reads at the regular
//    level.
// 3. Wait one lease. An instance that has not seen the notice by then no longer trusts its view.
//
// A slot holds only timestamps that grow, so instances need no conditional write to share it.
#pragma once

#include "onehop/store/database.hpp"

namespace onehop::store {

// The statements on `delete_slots` and `pending_deletes`.
struct DeleteTables {
  using Slot = DeleteView::Slot;

  struct SlotRow {
    Slot slot = 0;
    std::optional<net::WriteTime> noticed;   // the latest notice
    std::optional<net::WriteTime> deferred;  // the latest notice of a pending delete
    std::optional<net::WriteTime> replayed;  // pending deletes noticed up to then have reached every replica

    bool pending() const { return deferred > replayed; }
    bool operator==(const SlotRow&) const = default;
  };
  struct PendingRow {
    std::string table;
    std::string key;
    net::WriteTime time;
  };

  // A pending delete counts only if it was recorded within this long of its record's timestamp.
  static constexpr Duration recording_limit = std::chrono::seconds(3);

  Task<> post_notice(Slot slot, bool deferred) const;
  // From a ContentTable.
  const Write<std::string_view>& delete_row(const std::string& table);

  Database& database;
  std::int64_t& deferrals =
      database.stats.counter("deletes_deferred_total", "Deletes that did not reach every replica at once.");
  std::map<std::string, Write<std::string_view>> delete_by_table{};

  const Query<SlotRow()> select_slots{
      database, "SELECT slot, noticed, deferred, replayed FROM $.delete_slots WHERE part = 0"};
  const Write<net::WriteTime, std::optional<net::WriteTime>, Slot> update_notice{
      database, "UPDATE $.delete_slots SET noticed = ?, deferred = ? WHERE part = 0 AND slot = ?"};
  const Write<net::WriteTime, Slot> mark_replayed{
      database, "UPDATE $.delete_slots SET replayed = ? WHERE part = 0 AND slot = ?"};

  const Write<Slot, std::string_view, std::string_view, net::WriteTime> record_pending{
      database, "INSERT INTO $.pending_deletes (slot, source, key, time) VALUES (?, ?, ?, ?)"};
  const Query<PendingRow(Slot)> select_pending{
      database, "SELECT source, key, time FROM $.pending_deletes WHERE slot = ?"};
  const Write<Slot> clear_pending{database, "DELETE FROM $.pending_deletes WHERE slot = ?"};
};

// One DELETE, of any number of rows.
class Deletion {
 public:
  // Throws Error if this instance must not write.
  explicit Deletion(DeleteTables& tables);

  // Ahead of our clock, so that it beats every earlier write whichever instance stamped it.
  net::WriteTime time() const { return time_; }

  // Runs to its end even if the caller is cancelled, since rows that are gone may still be cached.
  Task<> erase(const std::string& table, std::vector<std::string> keys);

  // Runs `work`, which makes all of the deletion's writes, and waits until its rows are served nowhere and
  // any later write beats it. It waits after a failure too, lest a tombstone swallow what the client writes
  // next.
  Task<> complete(Task<> work) const;

 private:
  DeleteTables& tables_;
  net::WriteTime time_;
  Instant settled_;
};

}  // namespace onehop::store
