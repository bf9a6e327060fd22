#include "onehop/store/contacts/mapping.hpp"

#include <set>

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

// A domain counts as the type beneath it.
constexpr const char* select_columns = R"(
    SELECT attname, format_type(atttypid, atttypmod), t.typcategory, base.typname, attnotnull,
           atthasdef OR attidentity <> '', attgenerated <> '',
           EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indkey[0] = attnum)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
         JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
    WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(Failure::legacy_misconfigured, fmt::format(message, std::forward<Args>(args)...));
}

Column::Kind kind_of(std::string_view category, std::string_view type) {
  using enum Column::Kind;
  if (category == "S") return text;
  if (category == "A") return array;
  if (type == "int2" || type == "int4" || type == "int8") return integer;
  if (type == "date" || type == "timestamp" || type == "timestamptz") return time;
  return type == "json" || type == "jsonb" ? json : other;
}

// The name as it is, or else as SQL would read it, which allows a schema before it.
std::string find_table(SqlConnection& sql, const std::string& name) {
  const SqlResult found = sql.run(R"(
      SELECT coalesce(to_regclass(quote_ident($1)),
                      CASE WHEN $1 ~ '^(\w+|"[^"]+")(\.(\w+|"[^"]+"))?$' THEN to_regclass($1) END)::text)",
                                  {name});
  if (found.is_null(0, 0)) refuse("contacts.sql.table: the database has no table '{}'", name);
  return std::string(found.text(0, 0));
}

class Inspector {
 public:
  Inspector(SqlConnection& sql, const SqlOptions& options) : mapping_{find_table(sql, options.table)} {
    const SqlResult rows = sql.run(select_columns, {mapping_.table});
    for (int row = 0; row < rows.rows(); ++row) {
      columns_.push_back({std::string(rows.text(row, 0)), std::string(rows.text(row, 1)),
                          kind_of(rows.text(row, 2), rows.text(row, 3)), rows.flag(row, 4), rows.flag(row, 5),
                          rows.flag(row, 6), rows.flag(row, 7)});
    }
    for (const auto& [setting, names] : options.columns) {
      for (const std::string& name : names) claim(setting, name);
    }
  }

  Mapping finish() && {
    mapping_.id = key_column("id", "id");
    mapping_.user = key_column("user", "user_id");
    if (mapping_.id.kind != Column::Kind::integer) {
      refuse("contacts.sql.columns.id: the key must be an integer, and column '{}' is {}", mapping_.id.name,
             mapping_.id.type);
    }
    for (std::size_t slot = 0; slot < slot_count; ++slot) map_slot(slot);
    warn_of_unmapped();
    return std::move(mapping_);
  }

 private:
  const Column* find(const std::string& name) const {
    auto column = std::ranges::find(columns_, name, &Column::name);
    if (column == columns_.end())
      column = std::ranges::find_if(columns_,
                                    [&](const Column& c) { return absl::EqualsIgnoreCase(c.name, name); });
    return column == columns_.end() ? nullptr : &*column;
  }

  void claim(const std::string& setting, const std::string& name) {
    const Column* column = find(name);
    if (column == nullptr) {
      std::vector<std::string_view> names;
      for (const Column& other : columns_) names.emplace_back(other.name);
      refuse("contacts.sql.columns.{}: table {} has no column '{}'; it has {}", setting, mapping_.table, name,
             fmt::join(names, ", "));
    }
    if (!claimed_.insert(column->name).second)
      refuse("contacts.sql.columns.{}: column '{}' is mapped twice", setting, column->name);
    chosen_[setting].push_back(*column);
  }

  Column key_column(const std::string& setting, const std::string& usual) {
    if (!chosen_.contains(setting)) claim(setting, usual);
    const Column& column = chosen_[setting].front();
    if (!column.indexed) {
      mapping_.warnings.push_back(fmt::format(
          "no index starts with column '{}', so queries will read the whole table: create one", column.name));
    }
    return column;
  }

  static bool suits(std::size_t slot, const Column& column) {
    if (slot == modified_slot) return column.kind == Column::Kind::time;
    return fields[slot].is_list || !column.holds_list();
  }

  void map_slot(std::size_t slot) {
    const std::string setting(slot_name(slot));
    const Column* namesake = find(setting);
    if (!chosen_.contains(setting) && namesake != nullptr && !claimed_.contains(namesake->name) &&
        suits(slot, *namesake))
      claim(setting, setting);
    for (const Column& column : mapping_.slots[slot] = chosen_[setting]) {
      if (!suits(slot, column))
        refuse("contacts.sql.columns.{}: column '{}' is {}, which cannot hold it", setting, column.name,
               column.type);
    }
  }

  void warn_of_unmapped() {
    std::vector<std::string_view> unmapped;
    for (const Column& column : columns_) {
      if (claimed_.contains(column.name)) continue;
      unmapped.emplace_back(column.name);
      if (column.required && !column.has_default) {
        mapping_.warnings.push_back(
            fmt::format("column '{}' is NOT NULL, has no default and is not mapped, so no contact can be "
                        "created before the cut-over",
                        column.name));
      }
    }
    if (unmapped.empty()) return;
    mapping_.warnings.push_back(
        fmt::format("nothing maps these columns of {}, so they will not be copied: {}", mapping_.table,
                    fmt::join(unmapped, ", ")));
  }

  Mapping mapping_;
  std::vector<Column> columns_;
  std::set<std::string> claimed_;
  std::map<std::string, std::vector<Column>> chosen_;
};

}  // namespace

Mapping Mapping::inspect(SqlConnection& sql, const SqlOptions& options) {
  return Inspector(sql, options).finish();
}

}  // namespace onehop::store::contacts
