#include "onehop/store/delete_watcher.hpp"

#include "onehop/store/window.hpp"

namespace onehop::store {
namespace {

constexpr std::size_t slots_at_once = 8;
constexpr std::size_t rows_at_once = 8;
constexpr std::int32_t rows_per_page = 1000;

}  // namespace

Task<> DeleteWatcher::poll() {
  DeleteView& view = database_.instance.deletes;
  const Instant sent = Clock::now();
  const auto rows = co_await tables_.select_slots().rows();

  // A notice hides those of instances whose clocks are behind, so it must stand for their deletes too.
  const Instant until = Clock::now() + database_.terms().between_instances();
  for (const DeleteTables::SlotRow& row : rows) {
    DeleteTables::SlotRow& known = slots_.at(row.slot);
    const DeleteTables::SlotRow latest{row.slot, std::max(row.noticed, known.noticed),
                                       std::max(row.deferred, known.deferred),
                                       std::max(row.replayed, known.replayed)};
    if (std::exchange(known, latest) != latest) view.record_change(row.slot, latest.pending(), until);
  }
  view.renew(sent + database_.terms().lease);
}

Task<> DeleteWatcher::replay() {
  std::vector<DeleteTables::SlotRow> pending;
  std::ranges::copy_if(slots_, std::back_inserter(pending), &DeleteTables::SlotRow::pending);
  if (pending.empty()) co_return;

  // After this wait, every record that counts and is stamped before these notices has been written.
  co_await async::sleep_for(DeleteTables::recording_limit + database_.terms().between_instances());
  Window<> window(database_, slots_at_once);
  for (const auto& row : pending) co_await window.add(replay_slot(row.slot, *row.deferred));
  co_await window.finish();
}

Task<> DeleteWatcher::replay_slot(DeleteView::Slot slot, net::WriteTime deferred) {
  constexpr auto all = cql::Consistency::all;
  Window<> window(database_, rows_at_once);
  auto pager = tables_.select_pending(slot).pages(rows_per_page, {.consistency = all});
  while (const auto page = co_await pager.next()) {
    for (const DeleteTables::PendingRow& row : *page) {
      co_await window.add(
          tables_.delete_row(row.table)(row.key).run({.consistency = all, .timestamp = row.time}));
    }
  }
  co_await window.finish();

  // One tombstone for the whole partition: a tombstone for each record would make it unreadable in the end.
  co_await tables_.clear_pending(slot).run({.timestamp = deferred});
  co_await tables_.mark_replayed(deferred, slot).run({.timestamp = deferred});
}

}  // namespace onehop::store
