// Which column of the legacy table holds what, as the configuration says and PostgreSQL's catalogue confirms.
#pragma once

#include "onehop/store/contacts/contact.hpp"
#include "onehop/store/contacts/postgres.hpp"

namespace onehop::store::contacts {

struct Column {
  enum class Kind { text, integer, time, array, json, other };

  std::string name;
  std::string type;  // as a cast takes it
  Kind kind;
  bool required;
  bool has_default;
  bool generated;
  bool indexed;  // it leads an index

  std::string quoted() const { return sql_identifier(name); }
  bool holds_list() const { return kind == Kind::array || kind == Kind::json; }
};

// The fields, and after them the modification time in epoch milliseconds.
inline constexpr std::size_t modified_slot = fields.size();
inline constexpr std::size_t slot_count = modified_slot + 1;

inline std::string_view slot_name(std::size_t slot) {
  return slot == modified_slot ? "modified" : fields[slot].name;
}

struct Mapping {
  // Changes nothing. Throws Error, saying which setting to change.
  static Mapping inspect(SqlConnection& sql, const SqlOptions& options);

  std::string table{};  // quoted
  Column id{};
  Column user{};
  std::array<std::vector<Column>, slot_count> slots{};
  std::vector<std::string> warnings{};
};

}  // namespace onehop::store::contacts
