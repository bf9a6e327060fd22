#pragma once

#include <map>
#include <span>
#include <string_view>

#include "onehop/store/database.hpp"

namespace onehop::store {

struct Table {
  int since;  // the schema version that added it
  std::string_view name;
  std::string_view columns;
  std::string_view options{};
};

// In order of version (see tables.cpp).
std::span<const Table> tables();
inline int schema_version() {
  return tables().back().since;
}

// Whether it can be the name of a keyspace or table.
bool is_identifier(std::string_view name);

// The keyspace's tables and their version.
class Schema {
 public:
  explicit Schema(Database& database) : database_(database) {}

  // Creates or upgrades the keyspace, and takes its Terms into the instance's options. It is safe beside
  // other instances that do the same, and after a crash at any step. Throws Error for what the operator must
  // change.
  Task<> open();

  Task<int> stored_version() const;

  // A table that the configuration asks for, in any keyspace. Either is used as it is if it exists.
  Task<> add_table(const std::string& keyspace, const Table& table) const;

 private:
  struct State {
    std::int32_t version;
    cql::Uuid incarnation;
    std::int64_t clock_bound_ms;
    std::int64_t lease_ms;
  };
  using TableIds = std::map<std::string, cql::Uuid, std::less<>>;

  Task<std::optional<State>> find_state() const;
  Task<State> create_state() const;
  Task<> create_keyspace(const std::string& name) const;
  void check_replication() const;
  void check_names_are_free(const TableIds& existing, const std::optional<State>& state) const;
  Task<> create_table(const std::string& keyspace, const Table& table, const cql::Uuid& incarnation) const;
  void adopt_terms(const State& state) const;
  const std::string& keyspace() const { return database_.instance.options.keyspace; }

  Database& database_;
  Query<State()> select_{
      database_, "SELECT version, incarnation, clock_bound_ms, lease_ms FROM $.onehop_schema WHERE part = 0"};
  ConditionalWrite<cql::Uuid, std::int64_t, std::int64_t> begin_{database_, R"(
      INSERT INTO $.onehop_schema (part, version, incarnation, clock_bound_ms, lease_ms)
      VALUES (0, 0, ?, ?, ?) IF NOT EXISTS)"};
  ConditionalWrite<std::int32_t, std::int32_t> advance_{
      database_, "UPDATE $.onehop_schema SET version = ? WHERE part = 0 IF version < ?"};
  Query<std::tuple<std::string, cql::Uuid>(std::string_view)> select_tables_{
      database_, "SELECT table_name, id FROM system_schema.tables WHERE keyspace_name = ?"};
};

}  // namespace onehop::store
