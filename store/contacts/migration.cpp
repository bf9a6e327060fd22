#include "onehop/store/contacts/migration.hpp"

#include <spdlog/spdlog.h>

namespace onehop::store::contacts {
namespace {

using namespace std::chrono_literals;

constexpr Duration truncation_time = 90s;
constexpr std::size_t users_per_page = 1000;
constexpr std::size_t findings_shown = 100;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::runtime_error(fmt::format(message, std::forward<Args>(args)...));
}

bool has_sql(const Stores& stores) {
  return !stores.options().sql.url.empty();
}

Task<MigrationState> current_state(Stores& stores) {
  const std::optional<MigrationState> state = co_await stores.state();
  const bool over = state && state->phase == Phase::cassandra && state->from_sql;
  if (!has_sql(stores) && !over)
    refuse("set contacts.sql.url to the PostgreSQL database that has the contacts");
  if (state && !state->from_sql)
    refuse("the keyspace took contacts before contacts.sql.url was set: migrate to another keyspace");
  co_return state.value_or(MigrationState{.phase = Phase::sql, .from_sql = true});
}

Task<> warn_of_mapping(Stores& stores) {
  for (const std::string& warning : (co_await stores.legacy().inspect()).warnings)
    spdlog::warn("{}", warning);
}

std::string next_step(const MigrationState& state, Phase in_sql) {
  if (in_sql != state.phase)
    return fmt::format("phase {}{}  (a change of phase was interrupted)", name_of(in_sql),
                       in_sql == Phase::cassandra ? " --yes" : "");
  if (state.phase == Phase::sql) return "phase dual  (once all writers go through onehop)";
  if (!state.backfilled) return "backfill";
  if (!state.verified) return "verify";
  return state.phase == Phase::dual ? "phase read-cassandra" : "phase cassandra --yes  (cannot be undone)";
}

void check_step(const MigrationState& state, Phase in_sql, Phase target) {
  if (in_sql == Phase::cassandra && target != Phase::cassandra)
    refuse("the cut-over cannot be undone, because PostgreSQL lacks what has been written since");
  if (target > after(state.phase))
    refuse("the phase is {}: go to {} first", name_of(state.phase), name_of(after(state.phase)));
  if (target <= in_sql || target == Phase::dual) return;
  if (!state.backfilled) refuse("the backfill is not complete: run `onehop migrate contacts backfill`");
  if (!state.verified) refuse("the copy has not been verified: run `onehop migrate contacts verify`");
}

// Other programs may have changed the table since an earlier stretch of dual writing, and a backfill could
// not overwrite what that left.
Task<> begin_dual_writes(Stores& stores, const MigrationState& state) {
  Database& database = stores.database();
  if (state.past) {
    spdlog::info("discarding Cassandra's copy from before the rollback");
    std::vector<std::string_view> tables(lookup_tables.begin(), lookup_tables.end());
    tables.emplace_back("contacts");
    for (const std::string_view table : tables) {
      const Write<> truncate(database, fmt::format("TRUNCATE $.{}", table));
      co_await truncate().run({.deadline = Clock::now() + truncation_time});
    }
  }
  const net::WriteTime past = database.write_time() - std::chrono::weeks(1);
  co_await stores.change_state(
      [past](const auto&) { return MigrationState{.phase = Phase::sql, .from_sql = true, .past = past}; });
}

// An instance trusts what it has read for a lease, by its own clock, which may run a little slower.
Task<> outlast_leases(const Stores& stores) {
  const Terms& terms = stores.database().terms();
  return async::sleep_for(terms.lease + terms.between_instances());
}

Task<> tell_readers(Stores& stores, Phase phase) {
  co_await stores.change_state([phase](std::optional<MigrationState> state) {
    state.value().phase = phase;
    if (phase == Phase::sql) state->backfilled = state->verified = false;
    return state;
  });
  co_await outlast_leases(stores);
}

}  // namespace

Task<std::string> migration_status(Stores& stores) {
  const MigrationState state = co_await current_state(stores);
  std::string text = fmt::format("phase:    {}\n", name_of(state.phase));
  if (state.phase == Phase::cassandra)
    co_return text + "next:     nothing; contacts.sql may be removed from the configuration";

  Legacy& legacy = stores.legacy();
  const Mapping mapping = co_await legacy.inspect();
  text += fmt::format("table:    {}\ncolumns:  id = {}, user = {}", mapping.table, mapping.id.name,
                      mapping.user.name);
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    for (const Column& column : mapping.slots[slot])
      text += fmt::format(", {} = {}", slot_name(slot), column.name);
  }
  for (const std::string& warning : mapping.warnings) text += "\nwarning:  " + warning;
  if (state.phase != Phase::sql) {
    co_await legacy.open(state.phase);
    text += fmt::format("\nbackfill: {}\nverified: {}\noutbox:   {} changes waiting",
                        state.backfilled ? "complete" : "not complete", state.verified ? "yes" : "no",
                        (co_await legacy.run("SELECT count(*) FROM $.changes WHERE pending")).text(0, 0));
  }
  const Phase in_sql = (co_await legacy.stored_phase()).value_or(Phase::sql);
  co_return text + "\nnext:     onehop migrate contacts " + next_step(state, in_sql);
}

// Writers must be ahead of readers: so forwards they go first, and backwards last.
Task<> enter_phase(Stores& stores, Phase target) {
  if ((co_await current_state(stores)).phase == Phase::cassandra) {
    check_step({}, Phase::cassandra, target);
    co_return co_await outlast_leases(stores);
  }
  co_await warn_of_mapping(stores);
  co_await stores.phase();

  Legacy& legacy = stores.legacy();
  SqlConnection turn(stores.options().sql.url);
  if (!turn.run(legacy.qualify("SELECT pg_try_advisory_lock(hashtext('$.state'))")).flag(0, 0))
    refuse("another change of phase is under way");
  const MigrationState state = co_await current_state(stores);
  const Phase in_sql = (co_await legacy.stored_phase()).value();
  check_step(state, in_sql, target);

  if (target <= state.phase) {
    co_await tell_readers(stores, target);
    co_return co_await legacy.set_phase(target);
  }
  if (in_sql == Phase::sql || !state.past) co_await begin_dual_writes(stores, state);
  co_await legacy.set_phase(target);
  co_await stores.outbox().mirror_all();
  co_await tell_readers(stores, target);
}

Task<MigrationState> expect_dual_writes(Stores& stores) {
  const MigrationState state = co_await current_state(stores);
  if (state.phase == Phase::cassandra) refuse("the migration is over, and PostgreSQL is no longer current");
  co_await warn_of_mapping(stores);
  if (state.phase == Phase::sql) refuse("the phase is sql: first run `onehop migrate contacts phase dual`");
  co_await stores.legacy().open(state.phase);
  co_return state;
}

Task<> amend(Stores& stores, const MigrationState& begun,
             const std::function<void(MigrationState&)>& change) {
  co_await stores.change_state([&](std::optional<MigrationState> state) {
    if (state.value().past != begun.past || state->phase == Phase::sql || state->phase == Phase::cassandra)
      refuse("the phase has been changed meanwhile: see `onehop migrate contacts status`");
    if (change) change(*state);
    return change ? state : std::nullopt;
  });
}

Task<std::vector<UserRange>> UserRanges::next() {
  const Mapping& mapping = stores_.legacy().table().mapping();
  const SqlResult users = co_await stores_.legacy().pool().run(
      fmt::format(
          "SELECT t.{0}::text, count(*) FROM {1} t WHERE t.{0} {2} GROUP BY t.{0} ORDER BY t.{0} LIMIT {3}",
          mapping.user.quoted(), mapping.table, after_ ? "> $1" : "IS NOT NULL", users_per_page),
      after_ ? SqlValues{after_} : SqlValues());
  std::vector<UserRange> ranges;
  for (int row = 0; row < users.rows(); ++row) {
    after_ = users.text(row, 0);
    const std::size_t contacts = users.number(row, 1);
    if (ranges.empty() || ranges.back().contacts + contacts > contacts_) ranges.push_back({*after_, "", 0});
    ranges.back().last = *after_;
    ranges.back().contacts += contacts;
  }
  co_return ranges;
}

// The planner's figure, which is 0 for a table that has never been analysed.
Task<std::uint64_t> UserRanges::estimate_contacts() const {
  const std::string& table = stores_.legacy().table().mapping().table;
  const SqlResult estimate = co_await stores_.legacy().pool().run(
      "SELECT greatest(reltuples, 0)::bigint FROM pg_class WHERE oid = $1::regclass", {table});
  co_return estimate.number(0, 0);
}

void Findings::add(std::string line) {
  if (++count_ <= findings_shown) shown_ += "\n  " + std::move(line);
}

std::string Findings::text() const {
  return count_ <= findings_shown ? shown_
                                  : fmt::format("{}\n  and {} more", shown_, count_ - findings_shown);
}

}  // namespace onehop::store::contacts
