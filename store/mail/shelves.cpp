#include "onehop/store/mail/shelves.hpp"

#include "onehop/store/window.hpp"

namespace onehop::store::mail {
namespace {

using Period = std::chrono::duration<std::int32_t, std::ratio<30 * 24 * 3600>>;
constexpr unsigned entries_per_shelf = 4096;  // on average; the chance of 100,000 is below 1 in 10 billion
constexpr std::size_t shelves_at_once = 16;

std::int32_t period_of(const Entry& entry) {
  return floor<Period>(entry.received).time_since_epoch().count();
}

}  // namespace

Task<Shelves::Shelf> Shelves::add(MailboxId mailbox, Entry entry, net::WriteTime time) {
  const std::int32_t period = period_of(entry);
  const std::optional<ShelfRow> last = co_await last_shelf_before(mailbox, period + 1);
  Shelf shelf = last && last->period == period ? last->shelf : -1;
  if (shelf < 0 || random_() % entries_per_shelf == 0)
    co_await insert_shelf_(mailbox.path, mailbox.generation, period, ++shelf).run();
  co_await insert_(mailbox.path, mailbox.generation, period, shelf, entry.received, entry.message)
      .run({.timestamp = time});
  co_return shelf;
}

Task<> Shelves::remove(const MailboxId& mailbox, const Entry& entry, Shelf shelf, net::WriteTime time) const {
  return delete_(mailbox.path, mailbox.generation, period_of(entry), shelf, entry.received, entry.message)
      .run({.timestamp = time});
}

Task<> Shelves::remove_all(MailboxId mailbox) {
  // The generation is over, so no write to these partitions should ever win again.
  const net::RequestOptions for_good{.timestamp = database_.write_time() + std::chrono::days(1)};
  Window<> window(database_, shelves_at_once);
  std::int32_t period = std::numeric_limits<std::int32_t>::max();
  while (const std::optional<ShelfRow> last = co_await last_shelf_before(mailbox, period)) {
    period = last->period;
    for (Shelf shelf = 0; shelf <= last->shelf; ++shelf)
      co_await window.add(delete_entries_(mailbox.path, mailbox.generation, period, shelf).run(for_good));
  }
  co_await window.finish();
  co_await delete_shelves_(mailbox.path, mailbox.generation).run(for_good);
}

Shelves::Walk::Walk(const Shelves& shelves, MailboxId mailbox, std::optional<Entry> after, std::size_t wanted)
    : shelves_(shelves),
      mailbox_(std::move(mailbox)),
      position_(std::move(after).value_or(Entry{net::WriteTime::max(), {}})),
      wanted_(wanted),
      period_(period_of(position_) + 1) {}

Task<std::optional<Entry>> Shelves::Walk::next() {
  for (;;) {
    for (Lane& lane : lanes_) {
      // Two filings at once may have put one message on two shelves.
      if (!lane.entries.empty() && lane.entries.front() == position_) lane.entries.pop_front();
      if (lane.entries.empty() && lane.more) lane = co_await read(lane.shelf, wanted_);
    }
    std::erase_if(lanes_, [](const Lane& lane) { return lane.entries.empty(); });
    if (!lanes_.empty()) break;
    if (!co_await open_next_period()) co_return std::nullopt;
  }
  const auto first = [](const Lane& lane) -> const Entry& { return lane.entries.front(); };
  co_return position_ = first(*std::ranges::max_element(lanes_, {}, first));
}

// Each shelf is asked for its share at first, so that a page reads about as many entries as it gives.
Task<bool> Shelves::Walk::open_next_period() {
  const std::optional<ShelfRow> last = co_await shelves_.last_shelf_before(mailbox_, period_);
  if (!last) co_return false;
  period_ = last->period;
  const std::size_t count = last->shelf + 1;
  lanes_ = co_await gather(shelves_.database_, shelves_at_once, count, [&](std::size_t shelf) {
    return read(static_cast<Shelf>(shelf), wanted_ / count + 1);
  });
  co_return true;
}

Task<Shelves::Walk::Lane> Shelves::Walk::read(Shelf shelf, std::size_t limit) const {
  // It may outlive the walk, so it takes all that it needs now.
  constexpr auto fill = [](Lane lane, std::size_t most, Task<cql::Rows<Entry>> rows) -> Task<Lane> {
    for (Entry& entry : co_await std::move(rows)) lane.entries.push_back(std::move(entry));
    lane.more = lane.entries.size() == most;
    co_return lane;
  };
  return fill({shelf}, limit,
              shelves_
                  .select_(mailbox_.path, mailbox_.generation, period_, shelf, position_.received,
                           position_.message, static_cast<Int>(limit))
                  .rows());
}

}  // namespace onehop::store::mail
