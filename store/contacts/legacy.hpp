// PostgreSQL as the primary store. onehop adds four tables to it, named onehop_KEYSPACE_*:
//
//   state    the phase. Every write reads it under a lock, so it changes at one instant for all writers
//   heads    each user's latest change. Its row lock puts the user's writes in order
//   changes  the feed, which is also the outbox: a change is pending until Cassandra has acknowledged it
//   extras   see legacy_table.hpp
#pragma once

#include "onehop/store/contacts/legacy_table.hpp"
#include "onehop/store/contacts/phase.hpp"
#include "onehop/store/database.hpp"

namespace onehop::store::contacts {

class Legacy final : public Source {
 public:
  Legacy(Database& database, const Options& options)
      : database_(database), options_(options), pool_(options.sql) {}

  // These two change nothing. The phase is missing until the first open().
  Task<Mapping> inspect();
  Task<std::optional<Phase>> stored_phase();
  // Before all that follows. `known` is the phase that Cassandra has.
  Task<> open(Phase known);

  // Waits for the writes under way.
  Task<> set_phase(Phase phase);

  struct Written {
    Phase phase;  // If it is the last, nothing was written.
    std::vector<Edit> edits{};
  };
  Task<Written> write(const std::string& user, const Request& request);
  // Puts changes in the outbox that write these contacts afresh, and remove their rows under the given keys.
  Task<> rewrite(const std::string& user, const std::map<ContactId, std::set<LookupKey>>& strays);

  Task<std::optional<Contact>> get(const std::string& user, const ContactId& id) override;
  Task<std::vector<Contact>> get_all(const std::string& user, std::span<const ContactId> ids) override;
  Task<Slice> list(const std::string& user, const Search& search, Position from, std::size_t limit) override;
  Task<Head> head(const std::string& user) override;
  Task<std::vector<Change>> changes(const std::string& user, Head after, Head until,
                                    std::size_t limit) override;

  Task<LegacyRows> read(const std::string& user, std::optional<std::span<const ContactId>> ids);

  // In a statement's text, "$.name" stands for the added table of that name.
  std::string qualify(std::string_view text) const;
  Task<SqlResult> run(std::string_view text, SqlValues values = {}) {
    return pool_.run(qualify(text), std::move(values));
  }
  SqlPool& pool() { return pool_; }
  const LegacyTable& table() const { return *table_; }

  // From the columns sequence, time and id.
  static Change change_of(const SqlResult& result, int row);

 private:
  Phase begin(SqlConnection& sql) const;
  Head lock_head(SqlConnection& sql, const std::string& user) const;
  std::optional<std::int64_t> reserve_keys(SqlConnection& sql, std::size_t count) const;
  void commit(SqlConnection& sql, const std::string& user, std::span<const Change> changes) const;

  Database& database_;
  const Options& options_;
  std::optional<LegacyTable> table_;  // set once, so the pool's threads may read it
  SqlPool pool_;
};

}  // namespace onehop::store::contacts
