// The two stores that contacts may be in, and which of them a request goes to.
//
// Writers learn the phase inside their SQL transaction. Readers learn it from Cassandra, and trust it for one
// lease. SQL's phase is never behind Cassandra's, and at most one step ahead.
#pragma once

#include "onehop/store/contacts/outbox.hpp"
#include "onehop/store/job.hpp"

namespace onehop::store::contacts {

// The keyspace's one row of contact_migration. It is missing until the keyspace is first used for contacts.
struct MigrationState {
  Phase phase = Phase::cassandra;
  bool from_sql = false;
  std::optional<net::WriteTime> past{};  // the backfill's one timestamp
  std::int64_t run = 0;                  // of the backfill, counting those that start over
  bool backfilled = false;
  bool verified = false;
};

class Stores {
 public:
  Stores(Database& database, Options options);
  Stores(const Stores&) = delete;
  Stores& operator=(const Stores&) = delete;

  // Also starts a migration, if SQL is configured and the keyspace has never had contacts.
  Task<Phase> phase();
  Task<Source*> source();
  Task<std::vector<Edit>> write(const std::string& user, const Request& request);

  Task<std::optional<MigrationState>> state() const;
  // Sets it to `change`'s result, unless that is nothing. `change` may be called again.
  using StateChange = std::function<std::optional<MigrationState>(std::optional<MigrationState>)>;
  Task<MigrationState> change_state(StateChange change) const;

  Database& database() const { return database_; }
  const Options& options() const { return options_; }
  Journal& journal() { return journal_; }
  // These need contacts.sql.url.
  Legacy& legacy() { return legacy_.value(); }
  Outbox outbox() { return {legacy(), journal_}; }

 private:
  using StateRow =
      std::tuple<std::string, bool, std::optional<net::WriteTime>, std::int64_t, bool, bool, std::int64_t>;

  static MigrationState state_of(const StateRow& row);
  Task<Phase> read_phase();
  Task<MigrationState> claim(MigrationState first) const;
  Task<> mirror_if_possible(const std::string& user);

  Database& database_;
  Options options_;
  Journal journal_{database_, options_};
  std::optional<Legacy> legacy_;
  std::optional<Phase> phase_;
  Instant trusted_until_;
  bool for_good_ = false;  // that the phase is the last
  std::int64_t& deferred_ =
      database_.stats.counter("contacts_deferred_total", "Writes in phase dual that were left to the outbox");

  Query<StateRow()> select_{database_, R"(
      SELECT phase, from_sql, past, run, backfilled, verified, revision FROM $.contact_migration
      WHERE part = 0)"};
  ConditionalWrite<std::string_view, bool, std::optional<net::WriteTime>, std::int64_t, bool, bool,
                   std::int64_t, cql::Nullable<std::int64_t>>
      update_{database_, R"(
      UPDATE $.contact_migration
      SET phase = ?, from_sql = ?, past = ?, run = ?, backfilled = ?, verified = ?, revision = ?
      WHERE part = 0 IF revision = ?)"};
};

// For `onehop serve`, while SQL is in use: delivers what writers left in the outbox, and shortens SQL's feed.
Job outbox_job(Options options);

}  // namespace onehop::store::contacts
