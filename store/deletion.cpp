#include "onehop/store/deletion.hpp"

#include "onehop/store/error.hpp"
#include "onehop/store/schema.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store {
namespace {

// A frozen replica is not waited for any longer than this.
constexpr Duration patience_for_all = std::chrono::seconds(1);
constexpr std::size_t rows_at_once = 32;

// The steps of one Deletion::erase().
class Eraser {
 public:
  Eraser(DeleteTables& tables, std::string table, net::WriteTime time)
      : tables_(tables), table_(std::move(table)), time_(time) {}

  static Task<> run(std::shared_ptr<Eraser> self, std::vector<std::string> keys) {
    Window<> window(self->tables_.database, rows_at_once);
    for (std::string& key : keys) co_await window.add(erase_row(self, std::move(key)));
    co_await window.finish();
    for (const auto [slot, deferred] : self->slots_)
      co_await window.add(self->tables_.post_notice(slot, deferred));
    co_await window.finish();
    if (self->failure_) std::rethrow_exception(self->failure_);
  }

 private:
  // A delete that fails may have been applied all the same, so its slot gets a notice too.
  static Task<> erase_row(std::shared_ptr<Eraser> self, std::string key) {
    if (self->failure_) co_return;
    const DeleteView::Slot slot = DeleteView::slot_of(net::token_of(key));
    bool& deferred = self->slots_[slot];
    if (!self->replica_away_ && co_await self->erase_everywhere(key)) co_return;
    deferred = true;
    try {
      co_await self->defer(slot, key);
    } catch (...) {
      self->failure_ = std::current_exception();
    }
  }

  Task<bool> erase_everywhere(std::string_view key) {
    try {
      co_await tables_.delete_row(table_)(key).run({.consistency = cql::Consistency::all,
                                                    .timestamp = time_,
                                                    .deadline = Clock::now() + patience_for_all});
    } catch (const net::Error& error) {
      replica_away_ = replica_away_ || error.kind() == net::Failure::timeout;
      co_return false;
    }
    co_return true;
  }

  Task<> defer(DeleteView::Slot slot, std::string_view key) {
    const Instant deadline = Clock::now() + DeleteTables::recording_limit;
    co_await tables_.record_pending(slot, table_, key, time_).run({.deadline = deadline});
    if (Clock::now() > deadline) throw Error(Failure::timeout, "Cassandra did not answer in time");
    co_await tables_.delete_row(table_)(key).run({.timestamp = time_});
    ++tables_.deferrals;
  }

  DeleteTables& tables_;
  std::string table_;
  net::WriteTime time_;
  std::map<DeleteView::Slot, bool> slots_;  // and whether each has a deferred delete
  bool replica_away_ = false;               // so the remaining rows do not each wait for it
  std::exception_ptr failure_;
};

}  // namespace

Task<> DeleteTables::post_notice(Slot slot, bool deferred) const {
  const net::WriteTime now = database.write_time();
  return update_notice(now, deferred ? std::optional(now) : std::nullopt, slot).run({.timestamp = now});
}

const Write<std::string_view>& DeleteTables::delete_row(const std::string& table) {
  if (!is_identifier(table)) throw Error(Failure::damaged, "a pending delete names no table");
  return delete_by_table.try_emplace(table, database, fmt::format("DELETE FROM $.{} WHERE key = ?", table))
      .first->second;
}

Deletion::Deletion(DeleteTables& tables)
    : tables_(tables),
      time_(tables.database.write_time() +
            ceil<net::WriteTime::duration>(tables.database.terms().between_instances())),
      settled_(Clock::now() + 2 * tables.database.terms().between_instances()) {}

Task<> Deletion::erase(const std::string& table, std::vector<std::string> keys) {
  const async::Future<> erasing(
      tables_.database.session.executor(),
      Eraser::run(std::make_shared<Eraser>(tables_, table, time_), std::move(keys)));
  co_await erasing.get();
  settled_ = std::max(settled_, Clock::now() + tables_.database.terms().lease);
}

Task<> Deletion::complete(Task<> work) const {
  std::exception_ptr failure;
  try {
    co_await std::move(work);
  } catch (...) {
    failure = std::current_exception();
  }
  co_await async::sleep_until(settled_);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace onehop::store
