#pragma once

#include "onehop/store/gc/collection.hpp"
#include "onehop/store/mail/mailboxes.hpp"

namespace onehop::store::mail {

// Mail's part in a collection: it names the chunks of messages, and removes the messages that are in no
// mailbox.
//
// It reads a message's filings, then the holds, then the filings again. If both readings are the same, the
// message was in no mailbox while the holds were read. Whoever was filing it by then is among the holds, and
// whoever comes later holds it first and then finds that it cannot be read.
class Sweeper : public Referrer {
 public:
  explicit Sweeper(Collection& collection) : collection_(collection) {}

  Task<> list_chunks(Visit visit) override;
  Task<> survey(Visit visit) override;

 private:
  struct Stray {
    Digest filings;
    std::size_t attachments;
  };
  struct Filing {
    std::string path;
    std::int32_t generation;
    bool filed;
    net::WriteTime written;
  };

  // A digest of the message's filings, or nothing if any of them is in force or is within the grace.
  Task<std::optional<Digest>> dead_filings(std::string message);
  Task<bool> is_deleted(MailboxId mailbox);
  Task<> remove_unheld(std::map<std::string, Stray> strays);
  Task<> remove(std::string message, Stray stray);

  Collection& collection_;
  Database& database_ = collection_.database;
  std::map<MailboxId, bool> deleted_;  // the mailboxes met lately
  std::int64_t& removals_ =
      database_.stats.counter("gc_messages_removed_total", "Messages in no mailbox that were collected.");

  Query<Filing(std::string_view)> select_filings_{
      database_, "SELECT path, generation, filed, writetime(filed) FROM $.filings WHERE message = ?"};
  Query<std::tuple<std::optional<bool>>(std::string_view, std::int32_t)> select_deleted_{
      database_, "SELECT deleted FROM $.mailboxes WHERE path = ? AND generation = ?"};
  Write<std::string_view> delete_attachment_{database_, "DELETE FROM $.attachments WHERE key = ?"};
  Write<std::string_view> delete_filings_{database_, "DELETE FROM $.filings WHERE message = ?"};
  Write<std::string_view> delete_message_{database_, "DELETE FROM $.messages WHERE key = ?"};
};

}  // namespace onehop::store::mail
