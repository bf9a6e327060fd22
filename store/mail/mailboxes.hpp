#pragma once

#include "onehop/store/database.hpp"
#include "onehop/store/mail/row_limit.hpp"
#include "onehop/store/page.hpp"

namespace onehop::store::mail {

// Throws Error unless it can be the name of a user.
void check_user(std::string_view user);
// "OWNER:NAME", from that or from the NAME of one of the user's own. Throws Error if it is neither.
std::string mailbox_path(std::string_view user, std::string_view given);
inline std::string_view owner_of(std::string_view path) {
  return path.substr(0, path.find(':'));
}

// For a write that must beat the one that was read, although that may come from a clock that is ahead.
net::WriteTime time_above(const Database& database, std::optional<net::WriteTime> read);

enum class Right { none, read, write, own };

// Deleting a mailbox ends its generation for good, and the same name then starts the next. So one write
// unfiles all its messages, and instances that create it at once agree on what they have made.
struct MailboxId {
  std::string path;
  std::int32_t generation = 0;

  auto operator<=>(const MailboxId&) const = default;
};

struct Members {
  std::vector<std::string> readers;
  std::vector<std::string> writers;
};

struct Mailbox {
  MailboxId id;
  Members members{};
  std::optional<net::WriteTime> written{};
  bool exists = false;  // If not, `id` is the one that it would get.

  Right right_of(std::string_view user) const;
};

}  // namespace onehop::store::mail

template <>
struct onehop::cql::Codec<onehop::store::mail::Members> : RecordCodec<store::mail::Members> {};

namespace onehop::store::mail {

// Who may do what with each mailbox, always read at the regular level.
//
// `user_mailboxes` says where a user may have rights. It gains a row before the mailbox gains the member, and
// gives it up afterwards, at the same timestamp, so it can only say too much. A row that is given up stays,
// as not current: Cassandra can page through those, and not through tombstones.
class Mailboxes {
 public:
  explicit Mailboxes(Database& database) : database_(database) {}

  Task<Mailbox> find(std::string path);
  // These take what find() gave.
  Task<Mailbox> put(Mailbox found, Members members);
  Task<> erase(Mailbox found);

  struct Prospects {
    std::vector<MailboxId> ids;
    std::optional<MailboxId> next;  // to go on after
  };
  // In order, some of the mailboxes where the user may have rights.
  Task<Prospects> prospects(std::string user, MailboxId after) const;
  // Those that the user may read.
  Task<Page<Mailbox>> list(std::string user, PageRequest request);

 private:
  struct Row {
    std::int32_t generation;
    std::optional<Members> members;
    std::optional<net::WriteTime> written;
    std::optional<bool> deleted;
  };
  struct UserRow {
    std::string path;
    std::int32_t generation;
    bool current;
  };

  Task<> admit(std::string user, MailboxId id) const;
  Task<> index(const std::set<std::string>& users, const MailboxId& id, bool current, net::WriteTime time);

  Database& database_;
  std::int64_t& reads_ = database_.stats.counter("mail_rights_reads_total", "Reads of a mailbox's rights.");
  RowLimit index_limit_{database_, "user_mailboxes", "user", "current"};
  Query<Row(std::string_view)> select_{
      database_,
      "SELECT generation, members, writetime(members), deleted FROM $.mailboxes WHERE path = ? LIMIT 1"};
  Write<Members, std::optional<bool>, std::string_view, std::int32_t> update_{
      database_, "UPDATE $.mailboxes SET members = ?, deleted = ? WHERE path = ? AND generation = ?"};
  Write<bool, std::string_view, std::string_view, std::int32_t> update_index_{
      database_, "UPDATE $.user_mailboxes SET current = ? WHERE user = ? AND path = ? AND generation = ?"};
  Query<UserRow(std::string_view, std::string_view, std::int32_t, std::int32_t)> select_index_{database_, R"(
      SELECT path, generation, current FROM $.user_mailboxes
      WHERE user = ? AND (path, generation) > (?, ?) LIMIT ?)"};
};

}  // namespace onehop::store::mail
