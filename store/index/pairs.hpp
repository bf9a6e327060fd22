// A table that holds any number of indexes: one partition each, and one cell for each key.
//
// A delete writes a dead cell, not a tombstone. Dead cells count towards a LIMIT, so a scan can page through
// any number of them, where a run of 100,000 tombstones would fail it. sweep.hpp clears them away.
//
// Whatever one reply holds comes from one query, and one batch is one mutation. So no reply shows half of
// one.
#pragma once

#include "onehop/store/coalescer.hpp"
#include "onehop/store/database.hpp"
#include "onehop/store/index/options.hpp"
#include "onehop/store/index/range.hpp"

namespace onehop::store::indexes {

// Cassandra settles equal timestamps cell by cell, in favour of the greater bytes. Each writer starts its
// cells with a number of its own, so that of two batches with one timestamp the same one wins on every key.
struct Cell {
  std::uint32_t writer = 0;
  std::optional<std::string_view> value;  // none if dead
};

}  // namespace onehop::store::indexes

template <>
struct onehop::cql::Codec<onehop::store::indexes::Cell> : Accepts<TypeId::blob> {
  static void encode(Writer& out, const store::indexes::Cell& cell) {
    out.number(cell.writer);
    out.number<std::uint8_t>(cell.value.has_value());
    if (cell.value) out.raw(*cell.value);
  }
  static store::indexes::Cell decode(std::string_view bytes) {
    Reader in(bytes);
    const auto writer = in.number<std::uint32_t>();
    if (in.number<std::uint8_t>() == 0) return {writer, std::nullopt};
    return {writer, bytes.substr(sizeof writer + 1)};
  }
};

namespace onehop::store::indexes {

struct Pair {
  Bytes key;
  Bytes value;
};

struct Change {
  std::string_view key;
  std::optional<std::string_view> value;  // none deletes

  std::size_t size() const { return key.size() + value.value_or("").size(); }
};

using Changes = std::span<const Change>;

// A write is acknowledged within this long of its timestamp, or not at all. The sweep relies on it.
inline Duration write_limit(const Terms& terms) {
  return 10 * terms.lease;
}

// Cassandra limits a read by rows. This keeps it near `largest_page` bytes, going by the pairs last seen.
class RowBudget {
 public:
  std::size_t rows() const { return std::min(most_rows, largest_page / pair_bytes_); }
  void observe(Size seen) {
    if (seen.pairs > 0) pair_bytes_ = seen.bytes / seen.pairs + 1;
  }

 private:
  static constexpr std::size_t most_rows = 2000;
  std::size_t pair_bytes_ = longest_value / 4;
};

class Pairs {
 public:
  struct Lookup {
    std::string_view key;
    std::optional<Bytes> value{};
  };
  struct Slice {
    std::vector<Pair> pairs{};
    std::optional<Bytes> last_visited{};  // none at the end of the range
    Size size{};
    std::size_t dead = 0;
  };
  struct DatedRow {
    Bytes key;
    Cell cell;
    net::WriteTime time;
  };

  Pairs(Database& database, const Home& home);

  std::string table() const { return fmt::format("{}.{}", home_.keyspace, home_.table); }

  // Shares a query with the lookups of that index that wait at the same moment.
  Task<> get(const Id& index, Lookup& lookup) { return lookups_.submit(index, lookup); }
  Task<> get_all(const Id& index, std::span<Lookup* const> lookups) const;

  // On one key the later change wins. Small writes to one index share a mutation likewise.
  Task<> apply(const Id& index, Changes changes);

  // Fewer than `limit` pairs, or none, if they are large or lie among many dead cells.
  Task<Slice> scan(const Id& index, const Range& range, std::size_t limit, RowBudget& budget) const;

  // For the sweep.
  Task<cql::Rows<DatedRow>> read_dated(const Id& index, std::string_view from, std::size_t rows,
                                       const net::RequestOptions& options) const;
  // Replaces what the range held at `time` with `survivors`, on every replica.
  Task<> rewrite(const Id& index, const Range& range, std::span<const DatedRow> survivors,
                 net::WriteTime time) const;

  // For good: ids are never used again.
  Task<> purge(const Id& index) const;

 private:
  struct Row {
    Bytes key;
    Cell cell;
  };
  using Key = std::string_view;

  Task<> write_together(const Id& index, std::span<Changes* const> writes) const;
  static Slice take(const cql::Rows<Row>& rows, std::size_t asked, std::size_t limit);
  std::string on_table(std::string_view text) const;

  Database& database_;
  Home home_;
  std::uint32_t writer_;

  Query<Row(Id, std::span<const Key>)> select_keys_{
      database_, on_table("SELECT key, cell FROM {} WHERE id = ? AND key IN ?")};
  Query<Row(Id, Key, Key, std::int32_t)> select_up_{
      database_, on_table("SELECT key, cell FROM {} WHERE id = ? AND key >= ? AND key < ? LIMIT ?")};
  Query<Row(Id, Key, Key, std::int32_t)> select_down_{
      database_,
      on_table("SELECT key, cell FROM {} WHERE id = ? AND key >= ? AND key < ? ORDER BY key DESC LIMIT ?")};
  Query<DatedRow(Id, Key, std::int32_t)> select_dated_{
      database_, on_table("SELECT key, cell, writetime(cell) FROM {} WHERE id = ? AND key >= ? LIMIT ?")};
  // Not UPDATE: a get stops at the newest file that has the row only if that has the row's marker.
  Write<Id, Key, Cell> insert_{database_, on_table("INSERT INTO {} (id, key, cell) VALUES (?, ?, ?)")};
  Write<net::WriteTime, Id, Key, Key> cover_{
      database_, on_table("DELETE FROM {} USING TIMESTAMP ? WHERE id = ? AND key >= ? AND key < ?")};
  Write<Id> purge_{database_, on_table("DELETE FROM {} WHERE id = ?")};

  Coalescer<Id, Lookup> lookups_;
  Coalescer<Id, Changes> writes_;
};

}  // namespace onehop::store::indexes
