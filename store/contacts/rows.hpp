// Contacts as rows in Cassandra:
//
//   contacts         (user, id)               a column for each field
//   contacts_by_*    (user), key, id          a packed copy, so that a search needs no second read
//   contact_changes  (user, month), sequence  the id; expires
//
// A look-up row is removed by an empty copy that expires, not by a tombstone. A read can page past any number
// of those, and by the time they expire Cassandra may purge them.
#pragma once

#include "onehop/store/contacts/change.hpp"
#include "onehop/store/contacts/options.hpp"
#include "onehop/store/database.hpp"

namespace onehop::store::contacts {

// From reading a change to writing it. Far below gc_grace_seconds, so that whatever overtook it is still
// there.
inline constexpr Duration longest_flight = std::chrono::minutes(10);

std::int32_t month_of(net::WriteTime time);

class Rows {
 public:
  struct Filed {
    std::string_view key;
    ContactId id;
    std::optional<std::string_view> copy;

    bool removed() const { return !copy || copy->empty(); }
  };
  struct Noted {
    std::int64_t sequence;
    net::WriteTime time;
    ContactId id;
    std::int64_t writer;
  };

  Rows(Database& database, const Options& options);

  // It does no harm to repeat this, in any order. Throws Error rather than write after `fresh_until`.
  Task<> write(const std::string& user, std::span<const Change> changes, Instant fresh_until) const;

  Task<std::optional<Contact>> get(const std::string& user, const ContactId& id) const;
  // From the contacts' own rows, and from their copies, which is one statement.
  Task<std::vector<Contact>> originals(const std::string& user, std::span<const ContactId> ids) const;
  Task<std::vector<Contact>> copies(const std::string& user, std::span<const ContactId> ids) const;

  Task<Slice> list(const std::string& user, const Search& search, Position from, std::size_t limit) const;
  net::Pager<Filed> scan(const std::string& user, Lookup lookup) const;

  // Those in (after, until] that fall in one month.
  Task<cql::Rows<Noted>> noted(const std::string& user, std::int32_t month, std::int64_t after,
                               std::int64_t until, std::size_t limit) const;
  Task<std::optional<Noted>> noted(const std::string& user, const Change& change) const;

 private:
  using Text = std::optional<std::string>;
  using Original = std::tuple<ContactId, cql::Timestamp, Text, Text, Text, Text, Text, Text, Text, Text,
                              Values, Values, Values>;
  // Left alone, cleared, or set.
  using TextCell = std::optional<cql::Nullable<std::string_view>>;
  using ListCell = std::optional<cql::Nullable<Values>>;

  struct LookupTable {
    LookupTable(const Database& database, std::string_view name);

    Write<net::WriteTime, std::int32_t, std::string_view, std::string_view, std::string_view, ContactId> put;
    Query<Filed(std::string_view, std::string_view, ContactId, std::string_view, ContactId, std::int32_t)>
        range;
    Query<Filed(std::string_view)> all;
  };

  static Contact contact_of(Original row);
  Task<> write_in_bulk(const std::string& user, std::span<const Change> changes, Instant fresh_until) const;
  net::BoundWrite original_write(const std::string& user, const Change& change) const;
  std::vector<net::BoundWrite> lookup_writes(const std::string& user, const Change& change) const;
  net::BoundWrite feed_write(const std::string& user, const Change& change) const;
  const LookupTable& table(Lookup lookup) const { return lookups_.at(static_cast<std::size_t>(lookup)); }

  Database& database_;
  std::chrono::seconds retention_;
  std::vector<LookupTable> lookups_;

  Query<Original(std::string_view, std::span<const ContactId>)> select_{database_, R"(
      SELECT id, modified, first_name, middle_name, last_name, birthday, address, gender, avatar, linked_user,
             phones, emails, profiles
      FROM $.contacts WHERE user = ? AND id IN ?)"};
  Write<net::WriteTime, cql::Timestamp, TextCell, TextCell, TextCell, TextCell, TextCell, TextCell, TextCell,
        TextCell, ListCell, ListCell, ListCell, std::string_view, ContactId>
      update_{database_, R"(
      UPDATE $.contacts USING TIMESTAMP ?
      SET modified = ?, first_name = ?, middle_name = ?, last_name = ?, birthday = ?, address = ?, gender = ?,
          avatar = ?, linked_user = ?, phones = ?, emails = ?, profiles = ?
      WHERE user = ? AND id = ?)"};
  Write<net::WriteTime, std::string_view, ContactId> delete_{
      database_, "DELETE FROM $.contacts USING TIMESTAMP ? WHERE user = ? AND id = ?"};
  Query<Filed(std::string_view, std::span<const ContactId>)> select_copies_{
      database_, "SELECT key, id, copy FROM $.contacts_by_user WHERE user = ? AND key = 0x AND id IN ?"};

  Write<net::WriteTime, std::int32_t, ContactId, std::int64_t, std::string_view, std::int32_t, std::int64_t>
      note_{database_, R"(
      UPDATE $.contact_changes USING TIMESTAMP ? AND TTL ? SET id = ?, writer = ?
      WHERE user = ? AND month = ? AND sequence = ?)"};
  Query<Noted(std::string_view, std::int32_t, std::int64_t, std::int64_t, std::int32_t)> select_noted_{
      database_, R"(
      SELECT sequence, writetime(id), id, writer FROM $.contact_changes
      WHERE user = ? AND month = ? AND sequence > ? AND sequence <= ? LIMIT ?)"};
};

}  // namespace onehop::store::contacts
