#pragma once

#include "onehop/store/database.hpp"
#include "onehop/store/page.hpp"
#include "onehop/store/series/selector.hpp"

namespace onehop::store::series {

// The label index. The series of one name are spread over a partition for each shard. There each has a row
// with its key, and a row under the hash of each of its labels; so one mutation adds or removes it whole.
class Catalog {
 public:
  explicit Catalog(Database& database) : database_(database) {}

  Task<> add(std::span<const Series> series) const;
  Task<> remove(std::span<const Series> series, net::WriteTime time) const;

  // In order of name and labels. Throws Error if there are more than `most`, or too many to look through.
  Task<std::vector<Series>> find(const Selector& selector, std::size_t most) const;
  Task<Page<Series>> list(PageRequest request) const;

 private:
  using Term = std::int64_t;
  struct KeyRow {
    SeriesId id;
    std::string key;
  };
  struct Search {
    const Selector& selector;
    std::size_t most;
    std::size_t examined = 0;
    std::vector<Series> found{};
  };
  using AddWrites = std::function<void(net::Batch&, const Series&)>;

  Task<> write(std::span<const Series> series, AddWrites add_writes, net::RequestOptions options) const;
  Task<std::vector<std::string>> names(const Selector& selector) const;
  Task<> search(Search& search, std::string_view name) const;
  Task<std::optional<std::vector<SeriesId>>> holders(std::string_view name, Term term,
                                                     int most_per_shard) const;
  Task<> examine(Search& search, std::string_view name, std::span<const SeriesId> ids) const;

  Database& database_;
  Write<std::string_view> insert_name_{database_, "INSERT INTO $.series_names (name) VALUES (?)"};
  Query<std::tuple<net::Token, std::string>(net::Token, std::int32_t)> select_names_{
      database_, "SELECT token(name), name FROM $.series_names WHERE token(name) >= ? LIMIT ?"};

  Write<std::string_view, Shard, Term, SeriesId, std::optional<std::string_view>> insert_{
      database_, "INSERT INTO $.series_index (name, shard, term, id, key) VALUES (?, ?, ?, ?, ?)"};
  Write<std::string_view, Shard, Term, SeriesId> delete_{
      database_, "DELETE FROM $.series_index WHERE name = ? AND shard = ? AND term = ? AND id = ?"};
  Query<std::tuple<SeriesId>(std::string_view, std::span<const Shard>, Term, std::int32_t)> select_ids_{
      database_,
      "SELECT id FROM $.series_index WHERE name = ? AND shard IN ? AND term = ? PER PARTITION LIMIT ?"};
  Query<KeyRow(std::string_view, Shard, std::span<const SeriesId>)> select_keys_{
      database_, "SELECT id, key FROM $.series_index WHERE name = ? AND shard = ? AND term = 0 AND id IN ?"};
  Query<KeyRow(std::string_view, std::span<const Shard>, std::string_view, std::int32_t)> select_page_{
      database_, R"(
      SELECT id, key FROM $.series_index WHERE name = ? AND shard IN ? AND term = 0 AND id > ?
      PER PARTITION LIMIT ?)"};
};

}  // namespace onehop::store::series
