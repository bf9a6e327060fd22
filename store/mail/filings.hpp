#pragma once

#include "onehop/store/gc/holds.hpp"
#include "onehop/store/mail/shelves.hpp"

namespace onehop::store::mail {

// Which mailboxes each message is in, always read at the regular level. A message that is in none cannot be
// reached, whatever a replica or cache still has of it, and is left for the collector (see sweeper.hpp).
//
// Taking a message out leaves the row, as not filed. The next write can then be stamped above it, and a
// message that a great many mailboxes have dropped has no tombstones.
class Filings {
 public:
  explicit Filings(Database& database) : database_(database) {}

  // `hold` must have the message. add_first() is for a new one, whose filings need not be read.
  Task<> add_first(MailboxId mailbox, Entry entry, std::shared_ptr<Hold> hold) {
    return add_at(database_.write_time(), std::move(mailbox), std::move(entry), std::move(hold));
  }
  Task<> add(MailboxId mailbox, Entry entry, std::shared_ptr<Hold> hold);
  Task<> remove(MailboxId mailbox, std::string message);
  Task<bool> contains(MailboxId mailbox, std::string message) const;

  struct Some {
    std::vector<MailboxId> mailboxes;
    bool complete = false;
  };
  // The first few mailboxes that the message is in, and for most messages all of them.
  Task<Some> first_of(std::string message) const;
  // Those with one of these paths.
  Task<Some> among(std::string message, std::vector<std::string> paths) const;

  Shelves& shelves() { return shelves_; }

 private:
  struct State {
    bool filed;
    net::WriteTime written;
    net::WriteTime received;
    Shelves::Shelf shelf;
  };
  struct Row {
    std::string path;
    std::int32_t generation;
    bool filed;
  };
  using Text = std::string_view;

  Task<> add_at(net::WriteTime time, MailboxId mailbox, Entry entry, std::shared_ptr<Hold> hold);
  static Some filed_in(const cql::Rows<Row>& rows, bool complete);
  Task<std::optional<State>> find(const MailboxId& mailbox, Text message) const {
    return select_(message, mailbox.path, mailbox.generation).first();
  }
  Task<> write(const MailboxId& mailbox, Text message, const State& state) const {
    return update_(state.filed, state.received, state.shelf, message, mailbox.path, mailbox.generation)
        .run({.timestamp = state.written});
  }

  Database& database_;
  Shelves shelves_{database_};
  RowLimit limit_{database_, "filings", "message", "filed"};
  Query<State(Text, Text, std::int32_t)> select_{database_, R"(
      SELECT filed, writetime(filed), received, shelf FROM $.filings
      WHERE message = ? AND path = ? AND generation = ?)"};
  Write<bool, net::WriteTime, Shelves::Shelf, Text, Text, std::int32_t> update_{database_, R"(
      UPDATE $.filings SET filed = ?, received = ?, shelf = ? WHERE message = ? AND path = ? AND generation = ?)"};
  Query<Row(Text, std::int32_t)> select_first_{
      database_, "SELECT path, generation, filed FROM $.filings WHERE message = ? LIMIT ?"};
  Query<Row(Text, std::vector<std::string>)> select_among_{
      database_, "SELECT path, generation, filed FROM $.filings WHERE message = ? AND path IN ?"};
};

}  // namespace onehop::store::mail
