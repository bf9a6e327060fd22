#include "onehop/store/contacts/rows.hpp"

#include "onehop/net/token.hpp"
#include "onehop/store/contacts/together.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/ttl.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store::contacts {
namespace {

// No shorter than gc_grace_seconds: an expired cell is then purgeable, and no read counts it as a tombstone.
constexpr std::chrono::days removal_lifetime{11};
constexpr std::size_t reads_at_once = 16;
constexpr std::size_t ids_per_read = 20;
constexpr std::size_t reads_per_slice = 8;
constexpr std::size_t rows_per_read = 1000;

struct BatchLimits {
  std::size_t statements;
  std::size_t bytes;
  std::size_t at_once;
};
// Cassandra refuses 50 KiB in a batch of several partitions, and warns of 5 KiB or 11 partitions. It applies
// them one after another, each with its own wait for the commit log, so only batches that are in flight
// together share a sync. A node has 32 writing threads by default.
constexpr std::size_t largest_atomic_write = 24 << 10;
constexpr BatchLimits many_partitions{10, 4 << 10, 64};
constexpr BatchLimits one_partition{2000, 256 << 10, 8};

void check_fresh(Instant until) {
  if (Clock::now() > until) throw Error(Failure::timeout, "a write was held up for too long");
}

// Packs writes into unlogged batches, and sends each when it is full.
class Batcher {
 public:
  Batcher(Database& database, BatchLimits most, Instant fresh_until)
      : window_(database, most.at_once), most_(most), fresh_until_(fresh_until) {}

  Task<> add(net::BoundWrite write) {
    const std::size_t size = write.values.bytes().size();
    if (batch_.size() == most_.statements || bytes_ + size > most_.bytes) co_await send();
    bytes_ += size;
    batch_.add(std::move(write));
  }

  Task<> send() {
    if (batch_.size() == 0) co_return;
    while (!window_.has_room()) co_await window_.next();
    check_fresh(fresh_until_);
    window_.start(std::exchange(batch_, net::Batch(cql::BatchType::unlogged)).run());
    bytes_ = 0;
  }

  // Waits for those that have been sent.
  Task<> finish() { return window_.finish(); }

 private:
  Window<bool> window_;
  BatchLimits most_;
  Instant fresh_until_;
  net::Batch batch_{cql::BatchType::unlogged};
  std::size_t bytes_ = 0;
};

}  // namespace

std::int32_t month_of(net::WriteTime time) {
  const std::chrono::year_month_day date(floor<std::chrono::days>(time));
  return static_cast<int>(date.year()) * 12 + static_cast<int>(static_cast<unsigned>(date.month())) - 1;
}

Rows::LookupTable::LookupTable(const Database& database, std::string_view name)
    : put(database,
          fmt::format(
              "UPDATE $.{} USING TIMESTAMP ? AND TTL ? SET copy = ? WHERE user = ? AND key = ? AND id = ?",
              name)),
      range(database, fmt::format("SELECT key, id, copy FROM $.{} "
                                  "WHERE user = ? AND (key, id) >= (?, ?) AND (key, id) < (?, ?) LIMIT ?",
                                  name)),
      all(database, fmt::format("SELECT key, id, copy FROM $.{} WHERE user = ?", name)) {}

Rows::Rows(Database& database, const Options& options)
    : database_(database), retention_(ceil<std::chrono::seconds>(options.change_retention)) {
  for (const std::string_view name : lookup_tables) lookups_.emplace_back(database, name);
}

// An ordinary change is one logged batch. A write that fails midway is completed by whoever finds it
// unfinished in the journal or the outbox.
Task<> Rows::write(const std::string& user, std::span<const Change> changes, Instant fresh_until) const {
  if (const Change& change = changes.front(); changes.size() == 1 && change.sequence != 0 && change.effect) {
    std::vector<net::BoundWrite> writes = lookup_writes(user, change);
    writes.insert(writes.end(), {original_write(user, change), feed_write(user, change)});
    std::size_t bytes = 0;
    for (const net::BoundWrite& write : writes) bytes += write.values.bytes().size();
    check_fresh(fresh_until);
    if (bytes <= largest_atomic_write) co_return co_await write_together(database_, std::move(writes));
  }
  co_await write_in_bulk(user, changes, fresh_until);
}

// The look-up tables share a partition key, so a batch of their rows is one mutation, of any size.
Task<> Rows::write_in_bulk(const std::string& user, std::span<const Change> changes,
                           Instant fresh_until) const {
  Batcher lookups(database_, one_partition, fresh_until);
  Batcher originals(database_, many_partitions, fresh_until);
  Batcher feed(database_, one_partition, fresh_until);
  std::int32_t month = 0;
  for (const Change& change : changes) {
    if (change.effect) {
      co_await originals.add(original_write(user, change));
      for (net::BoundWrite& write : lookup_writes(user, change)) co_await lookups.add(std::move(write));
    }
    if (change.sequence == 0) continue;
    if (std::exchange(month, month_of(change.time)) != month_of(change.time)) co_await feed.send();
    co_await feed.add(feed_write(user, change));
  }
  for (Batcher* batcher : {&lookups, &originals, &feed}) co_await batcher->send();
  for (Batcher* batcher : {&lookups, &originals, &feed}) co_await batcher->finish();
}

net::BoundWrite Rows::original_write(const std::string& user, const Change& change) const {
  const Effect& effect = *change.effect;
  if (!effect.contact) return delete_(change.time, user, change.id);
  const Contact& contact = *effect.contact;
  const auto text = [&](Field field) {
    TextCell cell;
    if (effect.written[field]) cell.emplace();
    if (cell && !contact[field].empty()) cell->emplace(contact[field].front());
    return cell;
  };
  const auto list = [&](Field field) {
    ListCell cell;
    if (effect.written[field]) cell.emplace();
    if (cell && !contact[field].empty()) cell->emplace(contact[field]);
    return cell;
  };
  return update_(change.time, contact.modified, text(first_name), text(middle_name), text(last_name),
                 text(birthday), text(address), text(gender), text(avatar), text(linked_user), list(phones),
                 list(emails), list(profiles), user, change.id);
}

std::vector<net::BoundWrite> Rows::lookup_writes(const std::string& user, const Change& change) const {
  std::vector<net::BoundWrite> writes;
  for (const auto& [lookup, key] : change.effect->stale)
    writes.push_back(table(lookup).put(change.time, ttl_of(removal_lifetime), "", user, key, change.id));
  if (const auto& contact = change.effect->contact) {
    const std::string copy = contact->pack();
    for (const auto& [lookup, key] : keys_of(*contact))
      writes.push_back(table(lookup).put(change.time, 0, copy, user, key, change.id));
  }
  return writes;
}

net::BoundWrite Rows::feed_write(const std::string& user, const Change& change) const {
  return note_(change.time, ttl_of(retention_), change.id, change.writer, user, month_of(change.time),
               change.sequence);
}

Contact Rows::contact_of(Original row) {
  const auto values_of = []<class Cell>(Cell& cell) {
    if constexpr (std::same_as<Cell, Values>) {
      return std::move(cell);
    } else {
      return cell ? Values{std::move(*cell)} : Values();
    }
  };
  return std::apply([&](ContactId& id, cql::Timestamp modified,
                        auto&... cell) { return Contact{std::move(id), modified, {values_of(cell)...}}; },
                    row);
}

Task<std::optional<Contact>> Rows::get(const std::string& user, const ContactId& id) const {
  // The client cannot route a statement with IN by itself.
  const std::array<std::uint16_t, 2> whole_key{0, 1};
  const auto token = net::token_of(cql::Values::of(user, id), whole_key);
  std::optional<Original> row = co_await select_(user, {&id, 1}).first({.token = token});
  co_return row ? std::optional(contact_of(std::move(*row))) : std::nullopt;
}

Task<std::vector<Contact>> Rows::originals(const std::string& user, std::span<const ContactId> ids) const {
  const auto read = [&](std::span<const ContactId> group) { return select_(user, group).rows(); };
  std::vector<Contact> contacts;
  for (const auto& rows : co_await gather_groups(database_, reads_at_once, ids_per_read, ids, read)) {
    for (Original& row : rows) contacts.push_back(contact_of(std::move(row)));
  }
  co_return contacts;
}

Task<std::vector<Contact>> Rows::copies(const std::string& user, std::span<const ContactId> ids) const {
  std::vector<Contact> contacts;
  for (Filed& row : co_await select_copies_(user, ids).rows()) {
    if (!row.removed()) contacts.push_back(Contact::unpack(row.id, *row.copy));
  }
  co_return contacts;
}

Task<Slice> Rows::list(const std::string& user, const Search& search, Position from,
                       std::size_t limit) const {
  Slice slice{.next = std::max(from, Position{search.first_key()})};
  const std::string end = search.end_key();
  for (std::size_t reads = 0; reads < reads_per_slice && slice.next && slice.next->key < end; ++reads) {
    // The last row only tells where to go on. Without it, a full page could not say that the list has ended.
    std::size_t left = (reads == 0 ? limit : rows_per_read) + 1;
    const Position start = *std::exchange(slice.next, std::nullopt);
    for (Filed& row : co_await table(search.lookup())
                          .range(user, start.key, start.id, end, ContactId(), static_cast<std::int32_t>(left))
                          .rows()) {
      const Position position{std::string(row.key), row.id};
      if (--left == 0) slice.next = position;
      if (left == 0 || row.removed()) continue;
      Contact contact = Contact::unpack(row.id, *row.copy);
      if (search.place(contact) == position && !slice.take(position, std::move(contact), limit))
        co_return slice;
    }
    if (slice.contacts.size() == limit) break;
  }
  if (slice.next && slice.next->key >= end) slice.next.reset();
  co_return slice;
}

net::Pager<Rows::Filed> Rows::scan(const std::string& user, Lookup lookup) const {
  return table(lookup).all(user).pages(rows_per_read);
}

Task<cql::Rows<Rows::Noted>> Rows::noted(const std::string& user, std::int32_t month, std::int64_t after,
                                         std::int64_t until, std::size_t limit) const {
  return select_noted_(user, month, after, until, static_cast<std::int32_t>(limit)).rows();
}

Task<std::optional<Rows::Noted>> Rows::noted(const std::string& user, const Change& change) const {
  return select_noted_(user, month_of(change.time), change.sequence - 1, change.sequence, 1).first();
}

}  // namespace onehop::store::contacts
