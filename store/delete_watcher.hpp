#pragma once

#include "onehop/store/deletion.hpp"

namespace onehop::store {

// The background half of deletion.hpp: keeps this instance's DeleteView current, and repeats pending deletes.
class DeleteWatcher {
 public:
  explicit DeleteWatcher(Database& database) : database_(database), tables_{database} {}

  // Reads the slots, which renews the view for one lease.
  Task<> poll();

  // Repeats at ALL the deletes that are pending now, and clears their slots. Throws while a replica is away.
  // Any number of instances may do it at once.
  Task<> replay();

 private:
  Task<> replay_slot(DeleteView::Slot slot, net::WriteTime deferred);

  Database& database_;
  DeleteTables tables_;
  std::array<DeleteTables::SlotRow, DeleteView::slots> slots_;
};

}  // namespace onehop::store
