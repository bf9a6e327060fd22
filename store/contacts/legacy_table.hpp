// Contacts as rows of the legacy table.
//
// The API takes more than such a table holds: other fields, a third phone number, a longer name. Wherever a
// field does not come back from its columns as it was written, a row of the `extras` table keeps its true
// value, beside what the columns gave. The value counts for as long as they still give that, so a change by
// another program is not hidden.
#pragma once

#include "onehop/store/contacts/change.hpp"
#include "onehop/store/contacts/mapping.hpp"

namespace onehop::store::contacts {

struct LegacyRows {
  std::map<std::string, std::vector<Contact>> by_user{};
  std::vector<std::string> faults{};  // of the rows that are no valid contacts

  std::vector<Contact> take(const std::string& user) && { return std::move(by_user[user]); }
};

// Its methods block.
class LegacyTable {
 public:
  // `undated` stands in where a row has no modification time.
  LegacyTable(Mapping mapping, std::string extras, cql::Timestamp undated);

  const Mapping& mapping() const { return mapping_; }

  // Whether the user's column can hold this name as it is. The methods below need that.
  bool holds(SqlConnection& sql, const std::string& user) const;

  enum class Lock : bool { no, yes };
  // With no ids, all of the user's.
  LegacyRows read(SqlConnection& sql, const std::string& user, std::optional<std::span<const ContactId>> ids,
                  Lock lock = Lock::no) const;
  // Both ends count, in the order of the user's column.
  LegacyRows read_users(SqlConnection& sql, const std::string& first, const std::string& last) const;
  std::size_t count(SqlConnection& sql, const std::string& user) const;

  // Gives a new contact its id: `key`, or else the column's default.
  void write(SqlConnection& sql, const std::string& user, Edit& edit, std::optional<std::int64_t> key) const;
  // Rows that are no valid contacts too.
  void erase_all(SqlConnection& sql, const std::string& user) const;

 private:
  using Slots = std::array<Values, slot_count>;

  LegacyRows select(SqlConnection& sql, const std::string& condition, const SqlValues& values) const;
  Slots slots_of(const SqlResult& result, int row) const;
  void keep_extras(SqlConnection& sql, const std::string& user, const Edit& edit, const Slots& stored) const;

  Mapping mapping_;
  std::string extras_;
  cql::Timestamp undated_;
  std::string columns_;  // the id, and then those of the slots
  std::string of_user_;  // takes the user as $1 and $2
};

}  // namespace onehop::store::contacts
