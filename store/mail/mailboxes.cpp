#include "onehop/store/mail/mailboxes.hpp"

#include "onehop/store/error.hpp"
#include "onehop/store/mail/gmime.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::size_t longest_name = 255;
constexpr std::int32_t prospects_per_step = 100;
constexpr std::size_t steps_per_page = 100;
constexpr std::size_t members_per_page = 10'000;
constexpr std::size_t rows_at_once = 32;

bool is_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && is_plain_text(name);
}

std::set<std::string> users_of(const Mailbox& mailbox) {
  if (!mailbox.exists) return {};
  std::set<std::string> users{std::string(owner_of(mailbox.id.path))};
  users.insert(mailbox.members.readers.begin(), mailbox.members.readers.end());
  users.insert(mailbox.members.writers.begin(), mailbox.members.writers.end());
  return users;
}

std::string cursor_of(const MailboxId& id) {
  return fmt::format("{:08x}{}", id.generation, to_hex(id.path));
}

MailboxId parse_cursor(const std::optional<std::string>& cursor) {
  if (!cursor) return {};
  if (const std::string bytes = from_hex(*cursor).value_or(""); bytes.size() > sizeof(std::int32_t)) {
    cql::Reader in(bytes);
    const auto generation = in.number<std::int32_t>();
    if (is_plain_text(in.rest())) return {std::string(in.rest()), generation};
  }
  throw Error(Failure::bad_cursor, "the cursor is not one that a list of mailboxes gave");
}

}  // namespace

void check_user(std::string_view user) {
  if (is_name(user) && user.find(':') == std::string_view::npos) return;
  throw Error(Failure::bad_name,
              "a user's name is 1 to 255 bytes of UTF-8, without colons or control characters");
}

std::string mailbox_path(std::string_view user, std::string_view given) {
  std::string path = owner_of(given) == given ? fmt::format("{}:{}", user, given) : std::string(given);
  check_user(owner_of(path));
  if (is_name(std::string_view(path).substr(owner_of(path).size() + 1))) return path;
  throw Error(Failure::bad_name, "a mailbox's name is 1 to 255 bytes of UTF-8, without control characters");
}

// The step varies, so that two writers who read the same row do not choose the same timestamp.
net::WriteTime time_above(const Database& database, std::optional<net::WriteTime> read) {
  const net::WriteTime now = database.write_time();
  if (now > read) return now;
  return *read + net::WriteTime::duration(1) + now.time_since_epoch() % 1000;
}

Right Mailbox::right_of(std::string_view user) const {
  const auto among = [user](const auto& users) { return std::ranges::find(users, user) != users.end(); };
  if (!exists) return Right::none;
  if (owner_of(id.path) == user) return Right::own;
  if (among(members.writers)) return Right::write;
  return among(members.readers) ? Right::read : Right::none;
}

Task<Mailbox> Mailboxes::find(std::string path) {
  ++reads_;
  std::optional<Row> row = co_await select_(path).first();
  if (!row || row->deleted) co_return Mailbox{{std::move(path), row ? row->generation + 1 : 0}};
  co_return Mailbox{{std::move(path), row->generation}, std::move(row->members.value()), row->written, true};
}

Task<Mailbox> Mailboxes::put(Mailbox found, Members members) {
  const net::WriteTime time = time_above(database_, found.written);
  const Mailbox mailbox{found.id, std::move(members), time, true};
  const std::set<std::string> users = users_of(mailbox);
  std::set<std::string> former = users_of(found);
  Window<> admissions(database_, rows_at_once);
  for (const std::string& user : users) {
    const bool stays = former.erase(user) > 0;
    if (!stays) co_await admissions.add(admit(user, found.id));
  }
  co_await admissions.finish();

  co_await index(users, found.id, true, time);
  co_await update_(mailbox.members, std::nullopt, found.id.path, found.id.generation)
      .run({.timestamp = time});
  co_await index(former, found.id, false, time);
  co_return mailbox;
}

Task<> Mailboxes::erase(Mailbox found) {
  const net::WriteTime time = time_above(database_, found.written);
  co_await update_({}, true, found.id.path, found.id.generation).run({.timestamp = time});
  co_await index(users_of(found), found.id, false, time);
}

// Owners get twice the room, so that what others share cannot keep a user from making mailboxes.
Task<> Mailboxes::admit(std::string user, MailboxId id) const {
  const std::size_t most = owner_of(id.path) == user ? 2 * RowLimit::most_samples : RowLimit::most_samples;
  if (co_await index_limit_.admit(user, id.path, id.generation, most)) co_return;
  throw Error(Failure::too_many_mailboxes,
              fmt::format("user '{}' has had rights to about {} mailboxes, which is the limit", user,
                          most * RowLimit::rows_per_sample));
}

Task<> Mailboxes::index(const std::set<std::string>& users, const MailboxId& id, bool current,
                        net::WriteTime time) {
  Window<> window(database_, rows_at_once);
  for (const std::string& user : users)
    co_await window.add(update_index_(current, user, id.path, id.generation).run({.timestamp = time}));
  co_await window.finish();
}

Task<Mailboxes::Prospects> Mailboxes::prospects(std::string user, MailboxId after) const {
  const auto rows = co_await select_index_(user, after.path, after.generation, prospects_per_step).rows();
  Prospects prospects;
  for (UserRow& row : rows) {
    after = {std::move(row.path), row.generation};
    if (row.current) prospects.ids.push_back(after);
  }
  if (rows.size() == prospects_per_step) prospects.next = std::move(after);
  co_return prospects;
}

Task<Page<Mailbox>> Mailboxes::list(std::string user, PageRequest request) {
  Page<Mailbox> page;
  std::size_t members = 0;
  std::optional<MailboxId> after = parse_cursor(request.cursor);
  for (std::size_t step = 0; after && step < steps_per_page; ++step) {
    const Prospects found = co_await prospects(user, *after);
    Window<Mailbox> window(database_, std::min(rows_at_once, request.limit + 1));
    auto unread = found.ids.begin();
    for (const MailboxId& id : found.ids) {
      while (unread != found.ids.end() && window.has_room()) window.start(find(unread++->path));
      Mailbox mailbox = co_await window.next();
      if (mailbox.id != id || mailbox.right_of(user) == Right::none) continue;
      if (page.items.size() == request.limit || members > members_per_page) {
        page.next = cursor_of(page.items.back().id);
        co_return page;
      }
      members += mailbox.members.readers.size() + mailbox.members.writers.size();
      page.items.push_back(std::move(mailbox));
    }
    after = found.next;
  }
  if (after) page.next = cursor_of(*after);
  co_return page;
}

}  // namespace onehop::store::mail
