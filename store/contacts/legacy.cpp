#include "onehop/store/contacts/legacy.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

constexpr int phase_attempts = 30;

// Times are Cassandra's: microseconds since the epoch.
constexpr std::string_view create_tables = R"(
    CREATE TABLE $.state (phase text NOT NULL, began timestamptz NOT NULL, last_id bigint NOT NULL);
    INSERT INTO $.state VALUES ('sql', now(), 0);
    CREATE TABLE $.heads (owner text PRIMARY KEY, sequence bigint NOT NULL, time bigint NOT NULL);
    CREATE TABLE $.changes (owner text, sequence bigint, time bigint NOT NULL, id text NOT NULL, effect bytea,
                            pending boolean NOT NULL DEFAULT true, PRIMARY KEY (owner, sequence));
    CREATE INDEX ON $.changes (owner, sequence) WHERE pending;
    CREATE INDEX ON $.changes (time);
    CREATE TABLE $.extras (id bigint, owner text, fields jsonb NOT NULL, PRIMARY KEY (owner, id)))";

net::WriteTime time_of(std::int64_t microseconds) {
  return net::WriteTime(net::WriteTime::duration(microseconds));
}

Head head_of(const SqlResult& result) {
  return result.rows() == 0 ? Head() : Head{result.number(0, 0), time_of(result.number(0, 1))};
}

}  // namespace

std::string Legacy::qualify(std::string_view text) const {
  std::string qualified(text);
  for (const std::string name : {"state", "heads", "changes", "extras"}) {
    boost::replace_all(
        qualified, "$." + name,
        sql_identifier(fmt::format("onehop_{}_{}", database_.instance.options.keyspace, name)));
  }
  return qualified;
}

Task<Mapping> Legacy::inspect() {
  return pool_.use([this](SqlConnection& sql) { return Mapping::inspect(sql, options_.sql); });
}

Task<std::optional<Phase>> Legacy::stored_phase() {
  if (!table_ && (co_await run("SELECT to_regclass('$.state')")).is_null(0, 0)) co_return std::nullopt;
  co_return phase_named((co_await run("SELECT phase FROM $.state")).text(0, 0));
}

Task<> Legacy::open(Phase known) {
  if (table_) co_return;
  Mapping mapping = co_await inspect();
  const SqlResult state = co_await pool_.use([&](SqlConnection& sql) {
    sql.run(qualify("BEGIN; SELECT pg_advisory_xact_lock(hashtext('$.heads'))"));
    if (sql.run(qualify("SELECT to_regclass('$.state')")).is_null(0, 0)) {
      if (known != Phase::sql) {
        throw Error(
            Failure::legacy_misconfigured,
            qualify("contacts.sql.url is not the database that is being migrated: it has no $.state"));
      }
      sql.run(qualify(create_tables));
    }
    return sql.run(qualify("COMMIT; SELECT phase, floor(extract(epoch FROM began) * 1000) FROM $.state"));
  });
  if (phase_named(state.text(0, 0)) > after(known)) {
    throw Error(
        Failure::legacy_misconfigured,
        qualify("$.state is left from the migration to another keyspace of this name: choose a new name"));
  }
  if (!table_) {
    table_.emplace(std::move(mapping), qualify("$.extras"),
                   cql::Timestamp(std::chrono::milliseconds(state.number(0, 1))));
  }
}

// Writers queue behind the request for the lock, so it is short and repeated.
Task<> Legacy::set_phase(Phase phase) {
  // What follows a return to SQL alone starts from empty tables, and must not meet older writes.
  const std::string change = fmt::format(
      "BEGIN; SET LOCAL lock_timeout = '1s'; LOCK $.state IN EXCLUSIVE MODE; "
      "UPDATE $.state SET phase = '{}'; {}COMMIT",
      name_of(phase),
      phase == Phase::sql ? "UPDATE $.changes SET effect = NULL WHERE pending AND effect IS NOT NULL; " : "");
  for (int attempt = 1;; ++attempt) {
    try {
      co_await run(change);
      co_return;
    } catch (const Error& error) {
      if (error.kind() != Failure::legacy_unavailable || attempt == phase_attempts) throw;
    }
    co_await async::sleep_for(std::chrono::milliseconds(200));
  }
}

Task<Legacy::Written> Legacy::write(const std::string& user, const Request& request) {
  return pool_.use([this, &user, &request, now = database_.write_time()](SqlConnection& sql) {
    const bool held = table_->holds(sql, user);
    Written written{begin(sql)};
    if (written.phase == Phase::cassandra || (!held && request.additions.empty())) return written;
    if (!held) {
      throw Error(Failure::bad_name, fmt::format("until the cut-over, a user's name must suit the legacy "
                                                 "table's column, which is {}",
                                                 table_->mapping().user.type));
    }
    Head head = lock_head(sql, user);
    LegacyRows found;
    if (request.target) found = table_->read(sql, user, {{&*request.target, 1}}, LegacyTable::Lock::yes);
    if (request.everything) found = table_->read(sql, user, std::nullopt, LegacyTable::Lock::yes);
    if (!request.additions.empty()) request.check_room(table_->count(sql, user), options_.max_per_user);
    written.edits = request.edits(std::move(found).take(user), now);

    std::optional<std::int64_t> key = reserve_keys(sql, request.additions.size());
    std::vector<Change> changes;
    for (Edit& edit : written.edits) {
      if (edit.before == edit.after) continue;
      if (!request.everything) table_->write(sql, user, edit, key ? std::optional(++*key) : std::nullopt);
      // The whole row, because the backfill may not have come to it yet.
      changes.push_back(head.advance(now, edit.latest().id,
                                     written.phase == Phase::sql
                                         ? std::nullopt
                                         : std::optional(Effect::of(edit, Effect::Extent::whole_row))));
    }
    if (request.everything) table_->erase_all(sql, user);
    if (request.everything || !changes.empty()) commit(sql, user, changes);
    return written;
  });
}

Task<> Legacy::rewrite(const std::string& user, const std::map<ContactId, std::set<LookupKey>>& strays) {
  co_await pool_.use([&, now = database_.write_time()](SqlConnection& sql) {
    const bool held = table_->holds(sql, user);
    if (const Phase phase = begin(sql); phase == Phase::sql || phase == Phase::cassandra)
      throw std::runtime_error(fmt::format("the phase has become {}", name_of(phase)));
    Head head = lock_head(sql, user);
    std::vector<Change> changes;
    for (const auto& [id, keys] : strays) {
      Effect effect;
      for (Contact& contact : held ? table_->read(sql, user, {{&id, 1}}).take(user) : std::vector<Contact>())
        effect.contact = std::move(contact);
      effect.written.set();
      std::ranges::set_difference(keys, effect.contact ? keys_of(*effect.contact) : std::set<LookupKey>(),
                                  std::back_inserter(effect.stale));
      changes.push_back(head.advance(now, id, std::move(effect)));
    }
    commit(sql, user, changes);
  });
}

Phase Legacy::begin(SqlConnection& sql) const {
  const SqlResult state =
      sql.run(qualify("BEGIN; LOCK $.state IN ROW SHARE MODE; SELECT phase FROM $.state"));
  return phase_named(state.text(0, 0)).value();
}

Head Legacy::lock_head(SqlConnection& sql, const std::string& user) const {
  return head_of(sql.run(qualify(R"(
      INSERT INTO $.heads AS h VALUES ($1, 0, 0) ON CONFLICT (owner) DO UPDATE SET time = h.time
      RETURNING sequence, time)"),
                         {user}));
}

// For a key column without a default: the key before the first of so many. None is given twice.
std::optional<std::int64_t> Legacy::reserve_keys(SqlConnection& sql, std::size_t count) const {
  const Mapping& mapping = table_->mapping();
  if (count == 0 || mapping.id.has_default) return std::nullopt;
  return sql
      .run(fmt::format("UPDATE {} SET last_id = greatest(last_id, (SELECT max(t.{}) FROM {} t)) + $1 "
                       "RETURNING last_id - $1",
                       qualify("$.state"), mapping.id.quoted(), mapping.table),
           {std::to_string(count)})
      .number(0, 0);
}

void Legacy::commit(SqlConnection& sql, const std::string& user, std::span<const Change> changes) const {
  SqlValues sequences, times, ids, effects;
  for (const Change& change : changes) {
    sequences.emplace_back(std::to_string(change.sequence));
    times.emplace_back(std::to_string(change.time.time_since_epoch().count()));
    ids.emplace_back(change.id.text());
    effects.push_back(change.effect ? SqlValue("\\x" + to_hex(change.effect->pack())) : std::nullopt);
  }
  if (!changes.empty()) {
    sql.run(qualify(R"(
        WITH head AS (UPDATE $.heads SET sequence = $2, time = $3 WHERE owner = $1)
        INSERT INTO $.changes (owner, sequence, time, id, effect)
        SELECT $1, * FROM unnest($4::bigint[], $5::bigint[], $6::text[], $7::bytea[]))"),
            {user, sequences.back(), times.back(), sql_array(sequences), sql_array(times), sql_array(ids),
             sql_array(effects)});
  }
  sql.run("COMMIT");
}

Change Legacy::change_of(const SqlResult& result, int row) {
  return {result.number(row, 0), time_of(result.number(row, 1)), ContactId::parse(result.text(row, 2))};
}

Task<LegacyRows> Legacy::read(const std::string& user, std::optional<std::span<const ContactId>> ids) {
  return pool_.use([this, &user, ids](SqlConnection& sql) {
    return table_->holds(sql, user) ? table_->read(sql, user, ids) : LegacyRows();
  });
}

Task<std::optional<Contact>> Legacy::get(const std::string& user, const ContactId& id) {
  std::vector<Contact> found = co_await get_all(user, {&id, 1});
  co_return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Task<std::vector<Contact>> Legacy::get_all(const std::string& user, std::span<const ContactId> ids) {
  co_return (co_await read(user, ids)).take(user);
}

// SQL cannot fold names or parse numbers as we do, so the user's contacts are sifted here.
Task<Slice> Legacy::list(const std::string& user, const Search& search, Position from, std::size_t limit) {
  co_return co_await pool_.use([&](SqlConnection& sql) {
    Slice slice;
    if (!table_->holds(sql, user)) return slice;
    std::map<Position, Contact> passing;
    for (Contact& contact : table_->read(sql, user, std::nullopt).take(user)) {
      if (auto place = search.place(contact); place >= from)
        passing.emplace(std::move(*place), std::move(contact));
    }
    for (auto& [place, contact] : passing) {
      if (!slice.take(place, std::move(contact), limit)) break;
    }
    return slice;
  });
}

Task<Head> Legacy::head(const std::string& user) {
  co_return head_of(co_await run("SELECT sequence, time FROM $.heads WHERE owner = $1", {user}));
}

Task<std::vector<Change>> Legacy::changes(const std::string& user, Head after, Head until,
                                          std::size_t limit) {
  const SqlResult result = co_await run(
      R"(
      SELECT sequence, time, id FROM $.changes
      WHERE owner = $1 AND sequence > $2 AND sequence <= $3 ORDER BY sequence LIMIT $4)",
      {user, std::to_string(after.sequence), std::to_string(until.sequence), std::to_string(limit)});
  std::vector<Change> changes;
  for (int row = 0; row < result.rows(); ++row) changes.push_back(change_of(result, row));
  co_return changes;
}

}  // namespace onehop::store::contacts
