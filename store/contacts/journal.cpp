#include "onehop/store/contacts/journal.hpp"

#include "onehop/base/random.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t targets_per_write = 1000;
constexpr Duration longest_backoff = std::chrono::milliseconds(20);

}  // namespace

Task<std::vector<Edit>> Journal::write(const std::string& user, const Request& request) {
  const Instant deadline = Clock::now() + database_.session.options().request_timeout;
  for (; Clock::now() < deadline;
       co_await async::sleep_for(Duration(random_number() % longest_backoff.count()))) {
    const Instant fresh_until = Clock::now() + longest_flight;
    const Book book = co_await settle(user);
    std::vector<Contact> found = co_await targets(user, request);
    std::vector<Edit> edits = request.edits(std::move(found), database_.write_time());
    if (std::ranges::all_of(edits, [](const Edit& edit) { return edit.before == edit.after; }))
      co_return edits;

    std::int64_t size = book.size ? *book.size : co_await count(user);
    request.check_room(size, options_.max_per_user);
    Head head = book.head();
    std::vector<Change> changes;
    for (Edit& edit : edits) {
      const net::WriteTime now = database_.write_time();
      if (!edit.before) edit.after->id = ContactId::generate(now);
      size += (edit.after ? 1 : 0) - (edit.before ? 1 : 0);
      changes.push_back(
          head.advance(now, edit.latest().id, Effect::of(edit, Effect::Extent::changed_fields)));
    }
    changes.front().writer = random_number();
    if (!co_await commit(user, book, changes, size, deadline)) continue;
    co_await apply(user, changes, fresh_until);
    co_return edits;
  }
  throw Error(Failure::busy, "too many other writes to this user's contacts are under way");
}

// Contention alone makes a conditional write time out, whether or not it took effect. Once a repeat of it has
// been answered the matter is settled, and the feed tells whose change it was.
Task<bool> Journal::commit(const std::string& user, const Book& book, std::span<const Change> changes,
                           std::int64_t size, Instant deadline) const {
  const std::string pending = pack(changes);
  for (bool in_doubt = false;; in_doubt = true) {
    try {
      if (co_await commit_(changes.back().sequence, size, pending, user, book.committed).applied())
        co_return true;
      if (!in_doubt) co_return false;
      break;
    } catch (const net::Error& error) {
      if (error.kind() != net::Failure::timeout || Clock::now() > deadline) throw;
    }
  }
  co_await settle(user);
  const auto winner = co_await rows_.noted(user, changes.front());
  co_return winner && winner->writer == changes.front().writer;
}

// The mark is not part of the batch, because a batch may show in one table before another.
Task<> Journal::apply(const std::string& user, std::span<const Change> changes, Instant fresh_until) const {
  co_await rows_.write(user, changes, fresh_until);
  co_await mark_(changes.back().sequence, user).run({.timestamp = changes.back().time});
}

Task<Journal::Book> Journal::settle(const std::string& user) const {
  for (;;) {
    const Instant fresh_until = Clock::now() + longest_flight;
    Book book = (co_await select_(user).first()).value_or(Book());
    if (book.committed.value_or(0) <= book.head().sequence) co_return book;
    const auto [pending] = (co_await select_pending_(user).first()).value();
    const std::vector<Change> changes = unpack_changes(pending);
    if (changes.empty() || changes.back().sequence != *book.committed) continue;  // The row has moved on.
    co_await apply(user, changes, fresh_until);
    book.applied = changes.back().sequence;
    book.applied_at = changes.back().time;
    co_return book;
  }
}

Task<> Journal::forget_last_write(const std::string& user) {
  const Book book = co_await settle(user);
  if (book.committed) co_await commit_(*book.committed, std::nullopt, "", user, book.committed).applied();
}

Task<std::vector<Contact>> Journal::targets(const std::string& user, const Request& request) const {
  // Removed rows stay for days, so each round of an erasure would otherwise read those of all before it.
  Slice slice{.next = Position{"", ContactId::from_bytes(request.cleared.bytes() + '\0')}};
  if (request.target) {
    if (auto contact = co_await rows_.get(user, *request.target))
      slice.contacts.push_back(std::move(*contact));
  }
  while (request.everything && slice.contacts.empty() && slice.next)
    slice = co_await rows_.list(user, Search(), *slice.next, targets_per_write);
  co_return std::move(slice.contacts);
}

Task<std::int64_t> Journal::count(const std::string& user) const {
  std::int64_t size = 0;
  for (auto pager = rows_.scan(user, Lookup::by_user); const auto page = co_await pager.next();) {
    for (const Rows::Filed& row : *page) size += row.removed() ? 0 : 1;
  }
  co_return size;
}

Task<std::vector<Change>> Journal::changes(const std::string& user, Head after, Head until,
                                           std::size_t limit) {
  const auto oldest_kept =
      floor<net::WriteTime::duration>(database_.session.timestamps().now() - options_.change_retention);
  std::vector<Change> changes;
  for (std::int32_t month = month_of(std::clamp(after.time, std::min(oldest_kept, until.time), until.time));
       month <= month_of(until.time) && changes.size() < limit; ++month) {
    for (Rows::Noted& row :
         co_await rows_.noted(user, month, after.sequence, until.sequence, limit - changes.size()))
      changes.push_back({row.sequence, row.time, std::move(row.id)});
  }
  co_return changes;
}

}  // namespace onehop::store::contacts
