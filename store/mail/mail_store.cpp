#include "onehop/store/mail/mail_store.hpp"

#include <boost/uuid/random_generator.hpp>

#include "onehop/async/offload.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::size_t rows_at_once = 32;
constexpr std::size_t bytes_per_page = 8 << 20;
constexpr std::size_t bytes_per_batch = 64 << 20;

Error no_mailbox() {
  return {Failure::no_such_mailbox, "there is no such mailbox that this user may read"};
}

Error no_message() {
  return {Failure::no_such_message, "there is no such message that this user may read"};
}

// What cannot be an id becomes a key that nothing has.
std::string key_of(std::string_view id, std::size_t size) {
  std::optional<std::string> key = from_hex(id);
  return key && key->size() == size ? std::move(*key) : std::string(size, '\0');
}

std::string cursor_of(const Entry& entry) {
  return fmt::format("{:016x}{}", static_cast<std::uint64_t>(entry.received.time_since_epoch().count()),
                     to_hex(entry.message));
}

std::optional<Entry> parse_cursor(const std::optional<std::string>& cursor) {
  if (!cursor) return std::nullopt;
  const std::string bytes = from_hex(*cursor).value_or("");
  if (bytes.size() != sizeof(std::int64_t) + message_key_size)
    throw Error(Failure::bad_cursor, "the cursor is not one that a list of messages gave");
  cql::Reader in(bytes);
  const net::WriteTime received(net::WriteTime::duration(in.number<std::int64_t>()));
  return Entry{received, std::string(in.rest())};
}

}  // namespace

Task<Mailbox> MailStore::mailbox(Text user, Text name, Right needed) {
  Mailbox found = co_await mailboxes_.find(mailbox_path(user, name));
  const Right right = found.right_of(user);
  if (right == Right::none) throw no_mailbox();
  if (right >= needed) co_return found;
  throw Error(Failure::forbidden, needed == Right::own
                                      ? "only its owner may change or delete a mailbox"
                                      : "this user may read the mailbox, but not write to it");
}

// It need not exist.
Task<Mailbox> MailStore::own_mailbox(Text user, Text name) {
  std::string path = mailbox_path(user, name);
  return owner_of(path) == user ? mailboxes_.find(std::move(path)) : mailbox(user, name, Right::own);
}

Task<std::pair<Mailbox, bool>> MailStore::put_mailbox(Text user, Text name, Members members) {
  for (const std::string& member : members.readers) check_user(member);
  for (const std::string& member : members.writers) check_user(member);
  const Mailbox found = co_await own_mailbox(user, name);
  co_return std::pair(co_await mailboxes_.put(found, std::move(members)), !found.exists);
}

Task<> MailStore::erase_mailbox(Text user, Text name) {
  Mailbox found = co_await own_mailbox(user, name);
  if (found.exists) {
    co_await mailboxes_.erase(found);
  } else {
    --found.id.generation;  // Its deletion may have been cut short.
  }
  if (found.id.generation >= 0) co_await filings_.shelves().remove_all(found.id);
}

Task<Message> MailStore::post(Text user, Text name, Source source, std::optional<net::WriteTime> received) {
  const Mailbox target = co_await mailbox(user, name, Right::write);
  MemoryShare share(memory_);
  Bytes raw = co_await read_message(std::move(source), options_.max_size, share);
  Split split = co_await async::offload(cpu_pool().get_executor(),
                                        [&] { return split_message(std::exchange(raw, {})); });

  const cql::Uuid id = boost::uuids::random_generator()();
  Message message{{id.begin(), id.end()}, std::move(split.record)};
  const auto hold = contents_.new_hold();
  co_await hold->add(message.key).run();
  message.record.contents = co_await contents_.store(std::move(split.contents), hold);
  message.record.received = received.value_or(database_.write_time());
  co_await write_rows(message, target.id.path);
  co_await filings_.add_first(target.id, {message.record.received, message.key}, hold);
  co_return message;
}

// The message's row is first, because that is where the collector finds what a crash has left.
Task<> MailStore::write_rows(const Message& message, const std::string& path) {
  const MessageRecord& record = message.record;
  const net::WriteTime time = database_.write_time();
  co_await messages_.write(message.key, seal(message.key, encode(record)), time);
  Window<> window(database_, rows_at_once);
  for (std::size_t number = 0; const Attachment& attachment : record.attachments) {
    const std::string key = attachment_key(message.key, number++);
    const AttachmentRecord row{attachment, record.contents.at(attachment.content), path};
    co_await window.add(attachments_.write(key, seal(key, encode(row)), time));
  }
  co_await window.finish();
}

// The message is held before it is found, so it outlasts the loss of its other filings meanwhile.
Task<> MailStore::file(Text user, Text name, Text id) {
  const Mailbox target = co_await mailbox(user, name, Right::write);
  const auto hold = contents_.new_hold();
  co_await hold->add(key_of(id, message_key_size)).run();
  const Message found = co_await message(user, id);
  co_await filings_.add(target.id, {found.record.received, found.key}, hold);
}

Task<> MailStore::unfile(Text user, Text name, Text id) {
  const Mailbox target = co_await mailbox(user, name, Right::write);
  co_await filings_.remove(target.id, key_of(id, message_key_size));
}

Task<Page<Message>> MailStore::list(Text user, Text name, PageRequest request) {
  std::optional<Entry> after = parse_cursor(request.cursor);
  const MailboxId id = (co_await mailbox(user, name)).id;
  Shelves::Walk walk(filings_.shelves(), id, std::move(after), request.limit + 1);

  Page<Message> page;
  Window<std::optional<Message>> window(database_, rows_at_once);
  std::optional<Entry> upcoming = co_await walk.next();
  for (std::size_t started = 0, bytes = 0;;) {
    if (upcoming && started < request.limit && bytes < bytes_per_page && window.has_room()) {
      window.start(read_if(filings_.contains(id, upcoming->message), upcoming->message));
      ++started;
      page.next = cursor_of(*upcoming);
      upcoming = co_await walk.next();
    } else if (window.empty()) {
      break;
    } else if (std::optional<Message> found = co_await window.next()) {
      bytes += found->row_size;
      page.items.push_back(std::move(*found));
    }
  }
  if (!upcoming) page.next.reset();
  co_return page;
}

Task<std::optional<Message>> MailStore::read_if(Task<bool> allowed, std::string key) {
  if (!co_await std::move(allowed)) co_return std::nullopt;
  const std::optional<Bytes> row = co_await messages_.read(key);
  if (!row) co_return std::nullopt;
  co_return Message{std::move(key), decode<MessageRecord>(*row), row->size()};
}

Task<Message> MailStore::message(Text user, Text id) {
  const std::string key = key_of(id, message_key_size);
  std::optional<Message> found = co_await read_if(reader(user)->may_read(key), key);
  if (!found) throw no_message();
  co_return std::move(*found);
}

Task<std::vector<std::optional<Message>>> MailStore::messages(Text user, std::span<const Text> ids) {
  const std::shared_ptr<Reader> rights = reader(user);
  std::vector<std::optional<Message>> found;
  Window<std::optional<Message>> window(database_, rows_at_once);
  for (std::size_t started = 0, bytes = 0; found.size() < ids.size();) {
    while (started < ids.size() && window.has_room()) {
      const std::string key = key_of(ids[started++], message_key_size);
      window.start(read_if(rights->may_read(key), key));
    }
    found.push_back(co_await window.next());
    bytes += found.back() ? found.back()->row_size : 0;
    if (bytes > bytes_per_batch)
      throw Error(Failure::too_large, "these messages' headers take more than 64 MiB: ask for fewer at once");
  }
  co_return found;
}

Task<AttachmentRecord> MailStore::attachment(Text user, Text id) {
  const std::string key = key_of(id, attachment_key_size);
  if (const std::optional<Bytes> row = co_await attachments_.read(key)) {
    auto record = decode<AttachmentRecord>(*row);
    const std::shared_ptr<Reader> rights = reader(user);
    rights->expect(record.mailbox);
    if (co_await rights->may_read(key.substr(0, message_key_size))) co_return record;
  }
  throw Error(Failure::no_such_attachment, "there is no such attachment that this user may read");
}

}  // namespace onehop::store::mail
