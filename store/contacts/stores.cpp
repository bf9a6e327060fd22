#include "onehop/store/contacts/stores.hpp"

#include <spdlog/spdlog.h>

#include "onehop/net/statement_log.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

using namespace std::chrono_literals;

constexpr int state_attempts = 5;

Task<> tend_outbox(Stores& stores) {
  std::string trouble;
  bool inspected = false;
  for (Instant next_trim;; co_await async::sleep_for(1s)) {
    try {
      const Phase phase = co_await stores.phase();
      if (phase == Phase::cassandra) break;
      if (!std::exchange(inspected, true)) {
        for (const std::string& warning : stores.legacy().table().mapping().warnings)
          spdlog::warn("contacts: {}", warning);
      }
      if (phase != Phase::sql) co_await stores.outbox().mirror_all();
      if (Clock::now() > next_trim) {
        const auto oldest = stores.database().session.timestamps().now() - stores.options().change_retention;
        co_await stores.outbox().forget_before(floor<net::WriteTime::duration>(oldest));
        next_trim = Clock::now() + 1min;
      }
      trouble.clear();
    } catch (const boost::system::system_error&) {
      throw;  // It was cancelled.
    } catch (const std::exception& error) {
      const std::string reason(dynamic_cast<const net::Error*>(&error) != nullptr
                                   ? net::without_values(error.what())
                                   : error.what());
      if (std::exchange(trouble, reason) != reason) spdlog::error("contacts: {}", reason);
    }
  }
  if ((co_await stores.state()).value().from_sql) {
    spdlog::info("contacts have moved to Cassandra: contacts.sql is no longer needed");
  } else {
    spdlog::error("contacts.sql is ignored, because the keyspace took contacts before it was set");
  }
}

}  // namespace

Stores::Stores(Database& database, Options options) : database_(database), options_(std::move(options)) {
  if (!options_.sql.url.empty()) legacy_.emplace(database_, options_);
}

Task<Phase> Stores::phase() {
  const Instant asked = Clock::now();
  if (for_good_ || asked < trusted_until_) co_return *phase_;
  const Phase phase = co_await read_phase();
  if (for_good_) co_return Phase::cassandra;
  if (const Instant until = asked + database_.terms().lease; until > trusted_until_) {
    phase_ = phase;
    trusted_until_ = until;
  }
  co_return phase;
}

Task<Phase> Stores::read_phase() {
  // While SQL serves the reads, it should not take Cassandra to know that.
  if (phase_ && *phase_ <= Phase::dual) {
    if (const auto phase = co_await legacy_->stored_phase(); phase && *phase <= Phase::dual) co_return *phase;
  }
  std::optional<MigrationState> found = co_await state();
  if (!found && !legacy_) co_return Phase::cassandra;
  if (!found) {
    co_await legacy_->open(Phase::sql);
    found = co_await claim({.phase = Phase::sql, .from_sql = true});
  }
  if (found->phase == Phase::cassandra) {
    phase_ = Phase::cassandra;
    for_good_ = true;
  } else if (legacy_) {
    co_await legacy_->open(found->phase);
  } else {
    throw Error(Failure::legacy_misconfigured,
                "contacts are being moved from PostgreSQL, and this instance lacks contacts.sql.url");
  }
  co_return found->phase;
}

Task<Source*> Stores::source() {
  if (co_await phase() <= Phase::dual) co_return &*legacy_;
  co_return &journal_;
}

Task<std::vector<Edit>> Stores::write(const std::string& user, const Request& request) {
  if (co_await phase() != Phase::cassandra) {
    Legacy::Written written = co_await legacy_->write(user, request);
    if (written.phase == Phase::dual) co_await mirror_if_possible(user);
    if (written.phase > Phase::dual) co_await outbox().mirror(user);
    if (written.phase != Phase::cassandra) co_return std::move(written.edits);
  } else if (!for_good_) {
    // The keyspace's first contact rules a migration out, unless one has just begun.
    if (request.additions.empty() && !co_await state()) co_return std::vector<Edit>();
    co_await claim({});
    co_await read_phase();
  }
  co_return co_await journal_.write(user, request);
}

Task<> Stores::mirror_if_possible(const std::string& user) {
  try {
    co_await outbox().mirror(user);
  } catch (const net::Error&) {
    ++deferred_;
  } catch (const Error&) {
    ++deferred_;
  }
}

MigrationState Stores::state_of(const StateRow& row) {
  const auto& [phase, from_sql, past, run, backfilled, verified, revision] = row;
  return {phase_named(phase).value(), from_sql, past, run, backfilled, verified};
}

Task<std::optional<MigrationState>> Stores::state() const {
  const auto row = co_await select_().first();
  co_return row ? std::optional(state_of(*row)) : std::nullopt;
}

Task<MigrationState> Stores::claim(MigrationState first) const {
  return change_state([first](const auto& found) { return found ? std::nullopt : std::optional(first); });
}

Task<MigrationState> Stores::change_state(StateChange change) const {
  for (int timeouts = 0;;) {
    const auto row = co_await select_().first();
    const std::optional<MigrationState> next = change(row ? std::optional(state_of(*row)) : std::nullopt);
    if (!next) co_return state_of(row.value());
    cql::Nullable<std::int64_t> revision;
    if (row) revision.emplace(std::get<6>(*row));
    try {
      if (co_await update_(name_of(next->phase), next->from_sql, next->past, next->run, next->backfilled,
                           next->verified, revision.value_or(0) + 1, revision)
              .applied())
        co_return *next;
    } catch (const net::Error& error) {
      if (error.kind() != net::Failure::timeout || ++timeouts == state_attempts) throw;
    }
  }
}

Job outbox_job(Options options) {
  // Writes that a cancelled job leaves behind use its statements until the session has closed.
  return [options = std::move(options), stores = std::make_shared<std::optional<Stores>>()](
             Database& database) { return tend_outbox(stores->emplace(database, options)); };
}

}  // namespace onehop::store::contacts
