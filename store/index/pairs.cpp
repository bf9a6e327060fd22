#include "onehop/store/index/pairs.hpp"

#include <random>

#include "onehop/store/error.hpp"

namespace onehop::store::indexes {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_shared_write = longest_value;
constexpr std::size_t largest_group = largest_batch / longest_value;
constexpr std::size_t requests_per_index = 2;

}  // namespace

Pairs::Pairs(Database& database, const Home& home)
    : database_(database),
      home_{home.keyspace.empty() ? database.instance.options.keyspace : home.keyspace, home.table},
      writer_(std::random_device()()),
      lookups_(database.session.executor(), {largest_group, requests_per_index},
               std::bind_front(&Pairs::get_all, this)),
      writes_(database.session.executor(), {largest_group, requests_per_index},
              std::bind_front(&Pairs::write_together, this)) {}

std::string Pairs::on_table(std::string_view text) const {
  return fmt::format(fmt::runtime(text), fmt::format(R"("{}"."{}")", home_.keyspace, home_.table));
}

Task<> Pairs::get_all(const Id& index, std::span<Lookup* const> lookups) const {
  // Rows come in key order, once each.
  std::vector<Lookup*> sorted(lookups.begin(), lookups.end());
  std::ranges::sort(sorted, {}, &Lookup::key);
  std::vector<Key> keys(sorted.size());
  std::ranges::transform(sorted, keys.begin(), &Lookup::key);

  auto next = sorted.begin();
  for (const Row& row : co_await select_keys_(index, keys).rows()) {
    for (; next != sorted.end() && (*next)->key <= row.key.view(); ++next) {
      if (row.cell.value && (*next)->key == row.key.view()) (*next)->value = row.key.slice(*row.cell.value);
    }
  }
}

Task<> Pairs::apply(const Id& index, Changes changes) {
  std::size_t size = 0;
  for (const Change& change : changes) size += change.size();
  if (size <= largest_shared_write) {
    co_await writes_.submit(index, changes);
  } else {
    Changes* const alone = &changes;
    co_await write_together(index, {&alone, 1});
  }
}

// Writes that wait together may take effect in any order, so they become one mutation with one timestamp.
Task<> Pairs::write_together(const Id& index, std::span<Changes* const> writes) const {
  std::vector<const Change*> sorted;
  for (const Changes* changes : writes) {
    for (const Change& change : *changes) sorted.push_back(&change);
  }
  // Addresses order the changes of one write, and put any two writes in the same order on every key.
  std::ranges::sort(sorted, [](const Change* a, const Change* b) {
    return a->key != b->key ? a->key < b->key : std::less()(a, b);
  });
  net::Batch batch(cql::BatchType::unlogged);
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    const auto& [key, value] = *sorted[i];
    if (i + 1 == sorted.size() || sorted[i + 1]->key != key) batch.add(insert_(index, key, {writer_, value}));
  }

  const Instant deadline = Clock::now() + write_limit(database_.terms());
  co_await std::move(batch).run({.timestamp = database_.write_time()});
  if (Clock::now() > deadline) throw Error(Failure::timeout, "Cassandra did not answer in time");
}

// A second query that went on from the first could see a batch that the first did not. So it starts again.
Task<Pairs::Slice> Pairs::scan(const Id& index, const Range& range, std::size_t limit,
                               RowBudget& budget) const {
  if (range.empty()) co_return Slice();
  const auto& select = range.reverse ? select_down_ : select_up_;
  for (std::size_t asked = std::min(limit + 1, budget.rows());;) {
    const auto rows = co_await select(index, range.low(), range.high(), static_cast<int>(asked)).rows();
    Slice slice = take(rows, asked, limit);
    budget.observe(slice.size);
    if (!slice.last_visited || slice.pairs.size() == limit || budget.rows() < asked + asked / 4)
      co_return slice;
    // Twice what it would take if the live pairs went on as thinly.
    asked = std::min(2 * asked * (limit + 1) / (slice.pairs.size() + 1), budget.rows());
  }
}

Pairs::Slice Pairs::take(const cql::Rows<Row>& rows, std::size_t asked, std::size_t limit) {
  Slice slice;
  slice.pairs.reserve(std::min(limit, rows.size()));
  for (Row& row : rows) {
    if (!row.cell.value) {
      ++slice.dead;
    } else if (slice.size.pairs == limit || slice.size.bytes >= largest_page) {
      return slice;
    } else {
      slice.pairs.push_back({row.key, row.key.slice(*row.cell.value)});
      ++slice.size.pairs;
      slice.size.bytes += row.key.size() + row.cell.value->size();
    }
    slice.last_visited = std::move(row.key);
  }
  if (rows.size() < asked) slice.last_visited.reset();
  return slice;
}

Task<cql::Rows<Pairs::DatedRow>> Pairs::read_dated(const Id& index, std::string_view from, std::size_t rows,
                                                   const net::RequestOptions& options) const {
  return select_dated_(index, from, static_cast<int>(rows)).rows(options);
}

Task<> Pairs::rewrite(const Id& index, const Range& range, std::span<const DatedRow> survivors,
                      net::WriteTime time) const {
  net::Batch batch(cql::BatchType::unlogged);
  batch.add(cover_(time, index, range.low(), range.high()));
  for (const DatedRow& row : survivors) batch.add(insert_(index, row.key, row.cell));
  co_await std::move(batch).run({.consistency = cql::Consistency::all, .timestamp = time + 1us});
}

// Stamped far ahead, so that it takes writes that are still on their way with it.
Task<> Pairs::purge(const Id& index) const {
  return purge_(index).run({.timestamp = database_.write_time() + 1h});
}

}  // namespace onehop::store::indexes
