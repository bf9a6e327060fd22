#pragma once

#include <deque>
#include <random>

#include "onehop/store/mail/mailboxes.hpp"

namespace onehop::store::mail {

// A message's place in a mailbox's list.
struct Entry {
  net::WriteTime received;
  std::string message;

  auto operator<=>(const Entry&) const = default;
};

// Each mailbox's messages in order of receipt. An entry is added before its filing and removed after it, so a
// crash can leave an entry too many, but never hide a message.
//
// A partition is a shelf within a period of 30 days. Entries go on the period's last shelf, and one in 4,096,
// by chance, opens a new one. That needs no counter, and keeps a shelf small whatever the times of receipt:
// too small to gather the tombstones that would fail a read.
class Shelves {
 public:
  using Shelf = std::int32_t;

  explicit Shelves(Database& database) : database_(database) {}

  Task<Shelf> add(MailboxId mailbox, Entry entry, net::WriteTime time);
  Task<> remove(const MailboxId& mailbox, const Entry& entry, Shelf shelf, net::WriteTime time) const;
  // For a mailbox that has been deleted.
  Task<> remove_all(MailboxId mailbox);

  // Last received first. It merges the shelves of one period at a time.
  class Walk {
   public:
    // `wanted` is about how many entries will be taken.
    Walk(const Shelves& shelves, MailboxId mailbox, std::optional<Entry> after, std::size_t wanted);

    Task<std::optional<Entry>> next();

   private:
    struct Lane {
      Shelf shelf;
      std::deque<Entry> entries{};
      bool more = false;
    };

    Task<bool> open_next_period();
    Task<Lane> read(Shelf shelf, std::size_t limit) const;

    const Shelves& shelves_;
    MailboxId mailbox_;
    Entry position_;
    std::size_t wanted_;
    std::int32_t period_;
    std::vector<Lane> lanes_;
  };

 private:
  struct ShelfRow {
    std::int32_t period;
    Shelf shelf;
  };
  using Text = std::string_view;
  using Int = std::int32_t;

  Task<std::optional<ShelfRow>> last_shelf_before(const MailboxId& mailbox, std::int32_t period) const {
    return select_shelf_(mailbox.path, mailbox.generation, period).first();
  }

  Database& database_;
  std::minstd_rand random_{std::random_device()()};

  Query<ShelfRow(Text, Int, Int)> select_shelf_{
      database_,
      "SELECT period, shelf FROM $.shelves WHERE path = ? AND generation = ? AND period < ? LIMIT 1"};
  Write<Text, Int, Int, Shelf> insert_shelf_{
      database_, "INSERT INTO $.shelves (path, generation, period, shelf) VALUES (?, ?, ?, ?)"};
  Write<Text, Int> delete_shelves_{database_, "DELETE FROM $.shelves WHERE path = ? AND generation = ?"};

  Query<Entry(Text, Int, Int, Shelf, net::WriteTime, Text, Int)> select_{database_, R"(
      SELECT received, message FROM $.shelf_entries
      WHERE path = ? AND generation = ? AND period = ? AND shelf = ? AND (received, message) < (?, ?) LIMIT ?)"};
  Write<Text, Int, Int, Shelf, net::WriteTime, Text> insert_{database_, R"(
      INSERT INTO $.shelf_entries (path, generation, period, shelf, received, message) VALUES (?, ?, ?, ?, ?, ?))"};
  Write<Text, Int, Int, Shelf, net::WriteTime, Text> delete_{database_, R"(
      DELETE FROM $.shelf_entries
      WHERE path = ? AND generation = ? AND period = ? AND shelf = ? AND received = ? AND message = ?)"};
  Write<Text, Int, Int, Shelf> delete_entries_{
      database_,
      "DELETE FROM $.shelf_entries WHERE path = ? AND generation = ? AND period = ? AND shelf = ?"};
};

}  // namespace onehop::store::mail
