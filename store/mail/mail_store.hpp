#pragma once

#include "onehop/store/mail/contents.hpp"
#include "onehop/store/mail/memory.hpp"
#include "onehop/store/mail/options.hpp"
#include "onehop/store/mail/reader.hpp"

namespace onehop::store::mail {

struct Message {
  std::string key;
  MessageRecord record;
  std::size_t row_size = 0;
};

// Mailboxes, messages and attachments, on behalf of a user who has passed check_user(). What that user may
// not read throws the same Error as what does not exist.
//
// An attachment belongs to one message, and only its bytes are shared, as chunks. So no row grows with the
// number of messages that carry them.
//
// One thread's; a view must stay valid until its task ends. Ids are keys in hexadecimal.
class MailStore {
 public:
  using Text = std::string_view;

  MailStore(Database& database, const MailOptions& options, const BlobOptions& transfers)
      : database_(database), options_(options), contents_(database, transfers) {}

  // Also gives whether it is new.
  Task<std::pair<Mailbox, bool>> put_mailbox(Text user, Text name, Members members);
  Task<Mailbox> mailbox(Text user, Text name, Right needed = Right::read);
  Task<> erase_mailbox(Text user, Text name);
  Task<Page<Mailbox>> list_mailboxes(Text user, PageRequest request) {
    return mailboxes_.list(std::string(user), std::move(request));
  }

  Task<Message> post(Text user, Text name, Source source, std::optional<net::WriteTime> received);
  Task<> file(Text user, Text name, Text id);
  Task<> unfile(Text user, Text name, Text id);
  // Last received first.
  Task<Page<Message>> list(Text user, Text name, PageRequest request);

  Task<Message> message(Text user, Text id);
  // In the same order, and nothing for those that are not found.
  Task<std::vector<std::optional<Message>>> messages(Text user, std::span<const Text> ids);
  Task<AttachmentRecord> attachment(Text user, Text id);

  // For the records that the methods above give.
  Contents& contents() { return contents_; }
  MemoryBudget& memory() { return memory_; }
  asio::thread_pool& cpu_pool() const { return database_.instance.cpu_pool; }

 private:
  Task<Mailbox> own_mailbox(Text user, Text name);
  std::shared_ptr<Reader> reader(Text user) {
    return std::make_shared<Reader>(database_.session.executor(), mailboxes_, filings_, user);
  }
  Task<> write_rows(const Message& message, const std::string& path);
  // The message, if `allowed` comes out true.
  Task<std::optional<Message>> read_if(Task<bool> allowed, std::string key);

  Database& database_;
  MailOptions options_;
  MemoryBudget memory_{options_.memory};
  Contents contents_;
  Mailboxes mailboxes_{database_};
  Filings filings_{database_};
  // Users delete filings, not these rows, so whatever copy is found is right.
  ContentTable messages_{database_, "messages", {.deletable = false, .small_rows = true}};
  ContentTable attachments_{database_, "attachments", {.deletable = false, .small_rows = true}};
};

}  // namespace onehop::store::mail
