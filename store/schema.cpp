#include "onehop/store/schema.hpp"

#include <absl/strings/ascii.h>
#include <boost/algorithm/string/replace.hpp>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

using std::chrono::milliseconds;

constexpr Table state_table{
    0, "onehop_schema",
    "part int PRIMARY KEY, version int, incarnation uuid, clock_bound_ms bigint, lease_ms bigint"};
constexpr int usual_replicas = 3;
constexpr std::size_t longest_identifier = 48;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(Failure::misconfigured, fmt::format(message, std::forward<Args>(args)...));
}

// Two nodes that create one table at once would give it two ids, and split its data. So the id is ours to
// choose: the same for every instance, and new whenever the keyspace has been dropped and made again.
cql::Uuid id_of(std::string_view keyspace, const Table& table, const cql::Uuid& incarnation) {
  return boost::uuids::name_generator_sha1(incarnation)(fmt::format("{}.{}", keyspace, table.name));
}

}  // namespace

bool is_identifier(std::string_view name) {
  return !name.empty() && name.size() <= longest_identifier &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

Task<> Schema::open() {
  if (!is_identifier(keyspace()) || keyspace() == "system" || keyspace().starts_with("system_")) {
    refuse(
        "'{}' cannot be onehop's keyspace: choose a name of 1 to 48 letters, digits and underscores, not a "
        "system one",
        keyspace());
  }
  if (database_.session.topology()->keyspace(keyspace()) == nullptr) co_await create_keyspace(keyspace());
  check_replication();

  // In this order, or the tables of an instance that starts beside us would look like a stranger's.
  TableIds existing;
  for (const auto& [name, id] : co_await select_tables_(keyspace()).rows()) existing.emplace(name, id);
  const std::optional<State> found = co_await find_state();
  check_names_are_free(existing, found);

  const State state = found ? *found : co_await create_state();
  if (state.version > schema_version()) {
    refuse("keyspace '{}' has schema version {}, and this onehop knows only {}: upgrade onehop", keyspace(),
           state.version, schema_version());
  }
  for (int version = state.version + 1; version <= schema_version(); ++version) {
    spdlog::info("bringing keyspace {} to schema version {}", keyspace(), version);
    for (const Table& table : tables()) {
      if (table.since == version) co_await create_table(keyspace(), table, state.incarnation);
    }
    co_await advance_(version, version).applied({.serial = cql::Consistency::serial});
  }
  adopt_terms(state);
}

Task<int> Schema::stored_version() const {
  const std::optional<State> state = co_await select_().first();
  co_return state ? state->version : 0;
}

Task<> Schema::add_table(const std::string& keyspace, const Table& table) const {
  if (database_.session.topology()->keyspace(keyspace) == nullptr) co_await create_keyspace(keyspace);
  const State state = (co_await select_().first()).value();
  co_await create_table(keyspace, table, state.incarnation);
}

Task<> Schema::create_keyspace(const std::string& name) const {
  std::map<std::string, int> nodes_by_dc;
  for (const auto& node : database_.session.topology()->nodes) ++nodes_by_dc[node->info().dc];
  std::string replication = "'class': 'NetworkTopologyStrategy'";
  for (const auto& [dc, nodes] : nodes_by_dc) {
    replication +=
        fmt::format(", '{}': {}", boost::replace_all_copy(dc, "'", "''"), std::min(nodes, usual_replicas));
  }
  spdlog::info("creating keyspace {} with {{{}}}", name, replication);
  co_await database_.session.change_schema(
      fmt::format(R"(CREATE KEYSPACE IF NOT EXISTS "{}" WITH replication = {{{}}})", name, replication));
}

void Schema::check_replication() const {
  const auto topology = database_.session.topology();
  const auto* found = topology->keyspace(keyspace());
  if (found == nullptr)
    throw net::Error(net::Failure::unavailable, "the keyspace has not reached every node yet");
  const net::Replication& replication = found->replication;
  if (net::uses_data_centres(replication) &&
      (!replication.contains(topology->local_dc) || replication.at(topology->local_dc) == "0")) {
    refuse("keyspace '{}' has no replica in data centre '{}': change local_dc or the keyspace's replication",
           keyspace(), topology->local_dc);
  }
}

void Schema::check_names_are_free(const TableIds& existing, const std::optional<State>& state) const {
  for (const Table& table : tables()) {
    const auto found = existing.find(table.name);
    if (found == existing.end()) continue;
    if (state &&
        (table.since <= state->version || found->second == id_of(keyspace(), table, state->incarnation)))
      continue;
    refuse("keyspace '{}' has a table '{}' that is not onehop's: move it, or choose another keyspace",
           keyspace(), table.name);
  }
}

Task<std::optional<Schema::State>> Schema::find_state() const {
  try {
    co_return co_await select_().first();
  } catch (const net::Error& error) {
    if (error.code() != cql::ErrorCode::invalid) throw;
  }
  co_return std::nullopt;  // The table is not there yet.
}

Task<Schema::State> Schema::create_state() const {
  co_await create_table(keyspace(), state_table, {});
  const Terms& terms = database_.terms();
  co_await begin_(boost::uuids::random_generator()(), ceil<milliseconds>(terms.clock_bound).count(),
                  ceil<milliseconds>(terms.lease).count())
      .applied({.serial = cql::Consistency::serial});
  co_return (co_await select_().first({.consistency = cql::Consistency::serial})).value();
}

Task<> Schema::create_table(const std::string& keyspace, const Table& table,
                            const cql::Uuid& incarnation) const {
  // By default a new table, having no latencies to go by, waits seconds for a frozen replica.
  return database_.session.change_schema(fmt::format(
      R"(CREATE TABLE IF NOT EXISTS "{}"."{}" ({}) WITH ID = {} AND speculative_retry = '30ms' {})", keyspace,
      table.name, table.columns, to_string(id_of(keyspace, table, incarnation)), table.options));
}

void Schema::adopt_terms(const State& state) const {
  const Terms stored{milliseconds(state.clock_bound_ms), milliseconds(state.lease_ms)};
  Terms& ours = database_.instance.options.terms;
  if (ours != stored && ours != Terms()) {
    spdlog::warn("keyspace {} keeps the clock bound ({} ms) and lease ({} ms) that it was created with",
                 keyspace(), state.clock_bound_ms, state.lease_ms);
  }
  ours = stored;
}

}  // namespace onehop::store
