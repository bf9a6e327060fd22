#pragma once

#include <iterator>
#include <span>

#include <fmt/core.h>

#include "onehop/proto_v4/composites.hpp"
#include "onehop/proto_v4/responses.hpp"
#include "onehop/proto_v4/scalars.hpp"

namespace onehop::cql {

// Throws TypeMismatch unless the fields of Record, a tuple or plain struct, suit these columns in order.
template <class Record>
void check_columns(std::span<const Column> columns) {
  const auto& acceptors = Fields<Record>::acceptors;
  if (columns.size() != acceptors.size()) {
    throw TypeMismatch(
        fmt::format("{} C++ types were given for {} columns", acceptors.size(), columns.size()));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!acceptors[i](columns[i].type)) {
      throw TypeMismatch(fmt::format("the C++ type given for {} does not suit {}", columns[i].name,
                                     to_string(columns[i].type)));
    }
  }
}

// A page as a range of Row, a tuple or plain struct with one field per column.
template <class Row>
class Rows {
 public:
  Rows() = default;
  explicit Rows(Page page) : page_(std::move(page)) {
    if (!page_.columns.empty()) check_columns<Row>(page_.columns);
    if (page_.column_count != Fields<Row>::acceptors.size()) throw TypeMismatch("a result has other columns");
  }

  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(const Page& page) : page_(&page), in_(page.cells), left_(page.row_count) { read(); }

    Row& operator*() const { return *row_; }
    Iterator& operator++() {
      read();
      return *this;
    }
    void operator++(int) { read(); }
    bool operator==(std::default_sentinel_t) const { return !row_; }

   private:
    void read() {
      if (left_ == 0) return row_.reset();
      --left_;
      row_.emplace(
          Fields<Row>::build([this]<class T>(std::type_identity<T>) { return column<T>(in_.cell()); }));
    }

    template <class T>
    T column(Cell cell) const {
      if constexpr (std::same_as<T, Bytes> || std::same_as<T, std::optional<Bytes>>) {
        if (cell) return page_->cells.slice(*cell);
      }
      return read_cell<T>(cell);
    }

    const Page* page_;
    Reader in_;
    std::size_t left_;
    mutable std::optional<Row> row_;
  };

  Iterator begin() const { return Iterator(page_); }
  std::default_sentinel_t end() const { return {}; }
  std::size_t size() const { return page_.row_count; }
  bool empty() const { return size() == 0; }

  const std::optional<std::string>& paging_state() const { return page_.paging_state; }

 private:
  Page page_;
};

}  // namespace onehop::cql
