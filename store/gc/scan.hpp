#pragma once

#include <fmt/format.h>

#include "onehop/store/gc/collection.hpp"

namespace onehop::store {

// Reads a whole table whose partition key is `key`, the Row's first field, a slice of the ring at a time.
//
// A page ends only when it is full of live rows, so after mass deletes Cassandra may give up on one. The scan
// then goes on from its last key with narrower slices, and gives that key's rows again.
template <class Row>
class Scan {
 public:
  Scan(Collection& collection, std::string table, std::string_view columns, std::int32_t page_size)
      : collection_(collection),
        table_(std::move(table)),
        page_size_(page_size),
        select_(
            collection.database,
            fmt::format("SELECT {} FROM $.{} WHERE token(key) >= ? AND token(key) <= ?", columns, table_)) {}

  // Nothing after the last page.
  Task<std::optional<cql::Rows<Row>>> next() {
    while (!finished_) {
      try {
        if (auto page = co_await next_in_slice()) co_return page;
      } catch (const net::Error& error) {
        const bool gave_up =
            error.code() == cql::ErrorCode::read_failure || error.code() == cql::ErrorCode::read_timeout;
        if (!gave_up || slice_bits_ >= narrowest) throw;
        slice_bits_ += narrowing_step;
        slice_.reset();
      }
    }
    co_return std::nullopt;
  }

 private:
  using Position = std::uint64_t;  // a token, counted from the lowest
  static constexpr Position half_ring = Position{1} << 63;
  static constexpr int narrowing_step = 3;
  static constexpr int narrowest = 16;

  static net::Token token_at(Position position) { return static_cast<net::Token>(position ^ half_ring); }
  Position slice_end() const { return position_ | (~Position{} >> slice_bits_); }

  Task<std::optional<cql::Rows<Row>>> next_in_slice() {
    if (!slice_)
      slice_.emplace(select_(token_at(position_), token_at(slice_end())).pages(page_size_, in_every_dc));
    std::optional<cql::Rows<Row>> page = co_await slice_->next();
    if (page) {
      for (const Row& row : *page)
        position_ = static_cast<Position>(net::token_of(row.key.bytes)) ^ half_ring;
      co_await collection_.rate.take(page->size());
    } else {
      slice_.reset();
      position_ = slice_end() + 1;
      finished_ = position_ == 0;
    }
    if (!finished_) collection_.progress.set({"reading " + table_, position_ >> 32, Position{1} << 32});
    co_return page;
  }

  Collection& collection_;
  std::string table_;
  std::int32_t page_size_;
  Query<Row(net::Token, net::Token)> select_;
  std::optional<net::Pager<Row>> slice_;
  Position position_ = 0;
  int slice_bits_ = 1;  // The ring is 2 ** slice_bits_ slices.
  bool finished_ = false;
};

// A row of a ContentTable.
struct ContentRow {
  static constexpr std::string_view columns = "key, data";
  static constexpr std::int32_t page_size = 100;

  // Throws Error if the row fails its checksum.
  Bytes content() const;

  cql::Raw key;
  Bytes data;
};

}  // namespace onehop::store
