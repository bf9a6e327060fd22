#include "onehop/store/contacts/legacy_table.hpp"

#include <absl/strings/numbers.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <boost/json/value_to.hpp>
#include <fmt/ranges.h>

#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

namespace json = boost::json;
using Kind = Column::Kind;

// The select list starts with the user and the extras.
constexpr int id_column = 2;

Values values_of(const Contact& contact, std::size_t slot) {
  if (slot == modified_slot) return {std::to_string(contact.modified.time_since_epoch().count())};
  return contact.values[slot];
}

std::string reading(const Column& column, std::size_t slot) {
  const std::string name = "t." + column.quoted();
  if (slot == modified_slot) return fmt::format("floor(extract(epoch FROM {}) * 1000)::text", name);
  if (column.kind == Kind::array) return fmt::format("to_json({})::text", name);
  return name + (slot == birthday && column.kind == Kind::time ? "::date::text" : "::text");
}

// A cast cuts a text to the column's width.
std::string writing(const Column& column, std::size_t slot, std::size_t parameter) {
  if (slot == modified_slot)
    return fmt::format("to_timestamp(${}::numeric / 1000)::{}", parameter, column.type);
  return fmt::format("${}::{}", parameter, column.type);
}

void append_items(Values& values, std::string_view list) {
  json::error_code error;
  const json::value parsed = json::parse(list, error);
  if (error) return void(values.emplace_back(list));  // It is not UTF-8, and will be reported as that.
  for (const json::value& item : parsed.is_array() ? parsed.get_array() : json::array(1, parsed)) {
    if (item.is_null()) continue;
    values.push_back(item.is_string() ? std::string(item.get_string()) : json::serialize(item));
  }
}

// Takes the column's share from the front of `rest`. Null if it gets none, or cannot hold it.
SqlValue share_of(SqlConnection& sql, const Column& column, std::size_t slot,
                  std::span<const std::string>& rest) {
  if (rest.empty()) return std::nullopt;
  std::string share = rest.front();
  if (column.kind == Kind::array) share = sql_array({rest.begin(), rest.end()});
  if (column.kind == Kind::json) share = json::serialize(json::value_from(Values(rest.begin(), rest.end())));
  rest = rest.subspan(column.holds_list() ? rest.size() : 1);
  const bool sure =
      column.kind == Kind::text || (column.kind == Kind::time && (slot == birthday || slot == modified_slot));
  if (sure || sql.attempt("SELECT " + writing(column, slot, 1), {share})) return share;
  return std::nullopt;
}

// What a NOT NULL column can hold for an absent field.
SqlValue blank_for(const Column& column) {
  if (column.kind == Kind::text) return "";
  return column.holds_list() ? SqlValue(column.kind == Kind::array ? "{}" : "[]") : std::nullopt;
}

}  // namespace

LegacyTable::LegacyTable(Mapping mapping, std::string extras, cql::Timestamp undated)
    : mapping_(std::move(mapping)),
      extras_(std::move(extras)),
      undated_(undated),
      columns_("t." + mapping_.id.quoted()),
      of_user_(fmt::format("t.{0} = $1 AND t.{0}::text = $2", mapping_.user.quoted())) {
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    for (const Column& column : mapping_.slots[slot]) columns_ += ", " + reading(column, slot);
  }
}

bool LegacyTable::holds(SqlConnection& sql, const std::string& user) const {
  if (mapping_.user.type == "text") return true;
  const auto result = sql.attempt(fmt::format("SELECT $1::{}::text", mapping_.user.type), {user});
  return result && result->text(0, 0) == user;
}

LegacyRows LegacyTable::read(SqlConnection& sql, const std::string& user,
                             std::optional<std::span<const ContactId>> ids, Lock lock) const {
  std::string condition = of_user_;
  SqlValues values{user, user};
  if (ids) {
    SqlValues keys;
    for (const ContactId& id : *ids) {
      if (id.number()) keys.emplace_back(id.text());
    }
    condition += fmt::format(" AND t.{} = ANY ($3::bigint[])", mapping_.id.quoted());
    values.emplace_back(sql_array(keys));
  }
  return select(sql, condition + (lock == Lock::yes ? " FOR UPDATE OF t" : ""), values);
}

LegacyRows LegacyTable::read_users(SqlConnection& sql, const std::string& first,
                                   const std::string& last) const {
  return select(sql, fmt::format("t.{} BETWEEN $1 AND $2", mapping_.user.quoted()), {first, last});
}

std::size_t LegacyTable::count(SqlConnection& sql, const std::string& user) const {
  return sql.run(fmt::format("SELECT count(*) FROM {} t WHERE {}", mapping_.table, of_user_), {user, user})
      .number(0, 0);
}

LegacyRows LegacyTable::select(SqlConnection& sql, const std::string& condition,
                               const SqlValues& values) const {
  const SqlResult result = sql.run(
      fmt::format(R"(
      SELECT t.{0}::text, (SELECT x.fields FROM {1} x WHERE x.id = t.{2} AND x.owner = t.{0}::text), {3}
      FROM {4} t WHERE {5})",
                  mapping_.user.quoted(), extras_, mapping_.id.quoted(), columns_, mapping_.table, condition),
      values);
  LegacyRows rows;
  for (int row = 0; row < result.rows(); ++row) {
    Slots slots = slots_of(result, row);
    const json::value extras = result.is_null(row, 1) ? json::object() : json::parse(result.text(row, 1));
    Contact contact{ContactId::of_number(result.number(row, id_column)), undated_};
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      const json::value* extra = extras.as_object().if_contains(slot_name(slot));
      if (extra != nullptr && json::value_to<Values>(extra->at("columns")) == slots[slot])
        slots[slot] = json::value_to<Values>(extra->at("value"));
      if (slot != modified_slot) contact.values[slot] = std::move(slots[slot]);
    }
    if (std::int64_t time = 0;
        !slots[modified_slot].empty() && absl::SimpleAtoi(slots[modified_slot][0], &time))
      contact.modified = cql::Timestamp(std::chrono::milliseconds(time));

    const std::string user(result.text(row, 0));
    std::optional<std::string> fault = contact.fault();
    if (!is_user_name(user)) fault = "its user is not 1 to 255 bytes of UTF-8 without control characters";
    if (result.is_null(row, id_column)) fault = "it has no key";
    if (fault) {
      rows.faults.push_back(
          fmt::format("row {} of user {:?}: {}", result.text(row, id_column), user, *fault));
    } else {
      rows.by_user[user].push_back(std::move(contact));
    }
  }
  return rows;
}

LegacyTable::Slots LegacyTable::slots_of(const SqlResult& result, int row) const {
  Slots slots;
  int index = id_column;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    for (const Column& column : mapping_.slots[slot]) {
      const std::string_view text = result.text(row, ++index);
      if (text.empty()) continue;
      column.holds_list() ? append_items(slots[slot], text) : void(slots[slot].emplace_back(text));
    }
  }
  return slots;
}

void LegacyTable::write(SqlConnection& sql, const std::string& user, Edit& edit,
                        std::optional<std::int64_t> key) const {
  const std::string this_row = fmt::format("{} AND t.{} = $3::bigint", of_user_, mapping_.id.quoted());
  SqlValues values{user};
  if (edit.before) values.insert(values.end(), {user, edit.before->id.text()});
  if (!edit.after) {
    sql.run(fmt::format(
                "WITH x AS (DELETE FROM {} WHERE owner = $2 AND id = $3::bigint) DELETE FROM {} t WHERE {}",
                extras_, mapping_.table, this_row),
            values);
    return;
  }

  std::vector<std::string> names{mapping_.user.quoted()};
  std::vector<std::string> terms{edit.before ? "t." + names.front() : "$1"};
  if (key) {
    names.push_back(mapping_.id.quoted());
    terms.push_back(std::to_string(*key));
  }
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    const Values wanted = values_of(*edit.after, slot);
    if (edit.before && wanted == values_of(*edit.before, slot)) continue;
    std::span<const std::string> rest = wanted;
    for (const Column& column : mapping_.slots[slot]) {
      SqlValue value = share_of(sql, column, slot, rest);
      if (!value && column.required) value = blank_for(column);
      if (column.generated || (!value && column.required)) continue;
      values.push_back(std::move(value));
      names.push_back(column.quoted());
      terms.push_back(writing(column, slot, values.size()));
    }
  }
  const std::string statement = edit.before
                                    ? fmt::format("UPDATE {} t SET ({}) = ROW ({}) WHERE {}", mapping_.table,
                                                  fmt::join(names, ", "), fmt::join(terms, ", "), this_row)
                                    : fmt::format("INSERT INTO {} AS t ({}) VALUES ({})", mapping_.table,
                                                  fmt::join(names, ", "), fmt::join(terms, ", "));
  const SqlResult stored = sql.run(fmt::format("{} RETURNING NULL, NULL, {}", statement, columns_), values);
  if (stored.rows() != 1) throw Error(Failure::legacy_refused, "the legacy table did not take the row");
  edit.after->id = ContactId::of_number(stored.number(0, id_column));
  keep_extras(sql, user, edit, slots_of(stored, 0));
}

void LegacyTable::keep_extras(SqlConnection& sql, const std::string& user, const Edit& edit,
                              const Slots& stored) const {
  json::object extras;
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    if (const Values wanted = values_of(*edit.after, slot); wanted != stored[slot])
      extras[slot_name(slot)] = {{"value", json::value_from(wanted)},
                                 {"columns", json::value_from(stored[slot])}};
  }
  sql.run(fmt::format("INSERT INTO {} VALUES ($1, $2, $3) ON CONFLICT (id, owner) DO UPDATE SET fields = $3",
                      extras_),
          {edit.after->id.text(), user, json::serialize(extras)});
}

void LegacyTable::erase_all(SqlConnection& sql, const std::string& user) const {
  sql.run(fmt::format(R"(
      WITH gone AS (DELETE FROM {} t WHERE {} RETURNING t.{} AS id)
      DELETE FROM {} WHERE owner = $2 AND id IN (SELECT id FROM gone))",
                      mapping_.table, of_user_, mapping_.id.quoted(), extras_),
          {user, user});
}

}  // namespace onehop::store::contacts
