// Which indexes exist, and where their pairs are.
//
// A name's row in `indexes` gives a random id and a home, and changes only by conditional write. Threads keep
// what they have read of it for as long as the instance's DeleteView shows no notice in the name's slot (see
// deletion.hpp). So a drop marks the row, posts a notice and waits a lease before it frees the name.
//
// The list of names is an index too, which keeps it in order and readable after any number of drops.
#pragma once

#include <random>
#include <set>
#include <unordered_map>

#include "onehop/store/deletion.hpp"
#include "onehop/store/index/pairs.hpp"
#include "onehop/store/page.hpp"

namespace onehop::store::indexes {

// What one thread knows of an index.
struct Index {
  std::string name;
  Id id;
  Pairs& home;
  Size size{};  // as last measured
  RowBudget budget{};
  double until_sweep = 1;  // Writes use it up (see Catalog::wear).
  Instant read{};          // when the query that gave this was sent
  DeleteView::Slot slot = 0;
};
using IndexPtr = std::shared_ptr<Index>;

class Catalog {
 public:
  Catalog(Database& database, Options options);

  // False if it exists.
  Task<bool> create(std::string_view name);
  // False if it does not.
  Task<bool> drop(std::string_view name);
  Task<Page<std::string>> list(PageRequest request);

  // Null unless it is known to exist without asking Cassandra.
  IndexPtr known(std::string_view name) const;
  bool current(const Index& index) const;
  // Asks Cassandra. Null if it does not exist.
  Task<IndexPtr> find(std::string_view name);

  Task<> apply(Index& index, Changes changes);
  Task<Page<Pair>> scan(Index& index, Range range, const PageRequest& request);

  // For the sweep.
  Index& names() { return names_; }
  Task<> record_size(const Index& index, Size size);
  Task<> finish_drop(std::string_view name);

  const Options& options() const { return options_; }

 private:
  struct Row {
    std::string name;
    Id id;
    std::string keyspace;
    std::string table;
    bool dropping;
    std::int64_t pairs;
    std::int64_t bytes;
  };
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };
  using Name = std::string_view;

  Task<std::optional<Row>> read(Name name) const { return select_({&name, 1}).first(); }
  Task<> bury(Row row);
  Task<> set_listed(Name name, Id id, bool listed);
  Task<> post_notice(Name name) const;
  Task<Home> prepare_home(Name name);
  Pairs& pairs_in(const Home& home);
  void wear(Index& index, Changes changes) const;

  Database& database_;
  Options options_;
  DeleteTables deletes_{database_};
  std::map<Home, Pairs> homes_;
  std::set<Home> created_homes_{Home()};
  std::mt19937 random_{std::random_device()()};
  Index names_{"", Id(), pairs_in({})};
  std::unordered_map<std::string, IndexPtr, Hash, std::equal_to<>> known_;
  std::int64_t& lookups_ = database_.stats.counter("index_lookups_total",
                                                   "Reads of where an index is, for want of a current one.");

  Query<Row(std::span<const Name>)> select_{
      database_,
      "SELECT name, id, home_keyspace, home_table, dropping, pairs, bytes FROM $.indexes WHERE name IN ?"};
  ConditionalWrite<Name, Id, Name, Name> insert_{database_, R"(
      INSERT INTO $.indexes (name, id, home_keyspace, home_table, dropping, pairs, bytes)
      VALUES (?, ?, ?, ?, false, 0, 0) IF NOT EXISTS)"};
  ConditionalWrite<std::int64_t, std::int64_t, Name, Id> resize_{
      database_, "UPDATE $.indexes SET pairs = ?, bytes = ? WHERE name = ? IF id = ?"};
  ConditionalWrite<Name, Id> mark_{database_,
                                   "UPDATE $.indexes SET dropping = true WHERE name = ? IF id = ?"};
  ConditionalWrite<Name, Id> remove_{database_, "DELETE FROM $.indexes WHERE name = ? IF id = ?"};
};

}  // namespace onehop::store::indexes
