// Cassandra as the primary store. A user's row in contact_books puts their writes in order:
//
// 1. The writer reads the row, and finishes the write before its own if that was left unfinished.
// 2. It reads the contacts, and commits its changes to the row, on condition that nobody else has since.
// 3. It writes the changes to the tables, and then marks them applied.
//
// So every write starts from the true state and strands no look-up row, and the feed has no gaps to skip.
// Only conditional writes touch `committed`, `pending` and `size`, and only plain ones `applied`.
#pragma once

#include "onehop/store/contacts/rows.hpp"

namespace onehop::store::contacts {

class Journal final : public Source {
 public:
  Journal(Database& database, const Options& options)
      : database_(database), options_(options), rows_(database, options) {}

  Task<std::vector<Edit>> write(const std::string& user, const Request& request);
  // For committed changes, in order, whose predecessors have all been applied.
  Task<> apply(const std::string& user, std::span<const Change> changes, Instant fresh_until) const;
  // The row holds the last write, and so parts of contacts, until the next one or this.
  Task<> forget_last_write(const std::string& user);

  const Rows& rows() const { return rows_; }

  Task<std::optional<Contact>> get(const std::string& user, const ContactId& id) override {
    return rows_.get(user, id);
  }
  Task<std::vector<Contact>> get_all(const std::string& user, std::span<const ContactId> ids) override {
    return rows_.copies(user, ids);
  }
  Task<Slice> list(const std::string& user, const Search& search, Position from, std::size_t limit) override {
    return rows_.list(user, search, std::move(from), limit);
  }
  Task<Head> head(const std::string& user) override { co_return (co_await settle(user)).head(); }
  Task<std::vector<Change>> changes(const std::string& user, Head after, Head until,
                                    std::size_t limit) override;

 private:
  // While SQL was primary, only `applied` was written.
  struct Book {
    cql::Nullable<std::int64_t> committed{};
    std::optional<std::int64_t> size{};
    std::optional<std::int64_t> applied{};
    std::optional<net::WriteTime> applied_at{};

    Head head() const { return {applied.value_or(0), applied_at.value_or(net::WriteTime())}; }
  };

  Task<Book> settle(const std::string& user) const;
  Task<std::vector<Contact>> targets(const std::string& user, const Request& request) const;
  Task<std::int64_t> count(const std::string& user) const;
  Task<bool> commit(const std::string& user, const Book& book, std::span<const Change> changes,
                    std::int64_t size, Instant deadline) const;

  Database& database_;
  const Options& options_;
  Rows rows_;

  Query<Book(std::string_view)> select_{
      database_, "SELECT committed, size, applied, writetime(applied) FROM $.contact_books WHERE user = ?"};
  Query<std::tuple<std::string>(std::string_view)> select_pending_{
      database_, "SELECT pending FROM $.contact_books WHERE user = ?"};
  ConditionalWrite<std::int64_t, std::optional<std::int64_t>, std::string_view, std::string_view,
                   cql::Nullable<std::int64_t>>
      commit_{
          database_,
          "UPDATE $.contact_books SET committed = ?, size = ?, pending = ? WHERE user = ? IF committed = ?"};
  Write<std::int64_t, std::string_view> mark_{database_,
                                              "UPDATE $.contact_books SET applied = ? WHERE user = ?"};
};

}  // namespace onehop::store::contacts
