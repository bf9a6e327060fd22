#include "onehop/store/series/rhq_table.hpp"

namespace onehop::store::series {
namespace {

constexpr PerTier<std::string_view> table_names{"one_hour_metrics", "six_hour_metrics",
                                                "twenty_four_hour_metrics"};
constexpr int rows_per_page = 1000;

Series series_of(std::int32_t schedule) {
  const std::string number = std::to_string(schedule);
  Label label{"schedule_id", number};
  std::string key;
  append_key(key, "rhq", {&label, 1});
  return {SeriesId::of(key), key};
}

bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

}  // namespace

void RhqTable::Legacy::add(const Row& row) {
  if (!row.value || row.type < 0 || row.type > 2) return;
  *std::array{&max, &min, &average}[row.type] = row.value;
  written = std::max(written, row.written.value_or(written));
  // To Cassandra 0 means for ever, so what is in its last second keeps one.
  if (row.ttl) ttl = std::max(1, std::min(*row.ttl, ttl.value_or(*row.ttl)));
}

RhqTable::RhqTable(Database& database, std::string_view keyspace, const Tier& tier, RateLimit& rate)
    : database_(database),
      tier_(tier),
      rate_(rate),
      select_schedules_(database,
                        fmt::format(R"(SELECT DISTINCT schedule_id FROM "{}".{})", keyspace, name())),
      select_rows_(database, fmt::format(R"(
          SELECT time, type, value, writetime(value), ttl(value) FROM "{}".{} WHERE schedule_id = ?
          ORDER BY time ASC)",
                                         keyspace, name())) {}

std::string_view RhqTable::name() const {
  return table_names[tier_.index];
}

Task<std::vector<std::int32_t>> RhqTable::schedules() const {
  std::vector<std::int32_t> schedules;
  auto pager = select_schedules_().pages(rows_per_page);
  while (const auto page = co_await pager.next()) {
    for (const auto& [schedule] : *page) schedules.push_back(schedule);
  }
  co_return schedules;
}

Task<RhqCounts> RhqTable::copy(std::int32_t schedule) const {
  const Series series = series_of(schedule);
  RhqCounts counts;
  std::vector<Legacy> aggregates;
  auto pager = select_rows_(schedule).pages(rows_per_page);
  while (const auto page = co_await pager.next()) {
    for (const Row& row : *page) {
      const Time start = row.time.time_since_epoch().count();
      if (aggregates.empty() || aggregates.back().start != start) aggregates.push_back({start});
      aggregates.back().add(row);
    }
    // The last one may go on in the next page.
    if (page->paging_state() && !aggregates.empty()) {
      std::vector<Legacy> finished = std::exchange(aggregates, {aggregates.back()});
      finished.pop_back();
      co_await store(series, std::move(finished), counts);
    }
  }
  co_await store(series, std::move(aggregates), counts);
  if (counts.copied > 0) co_await catalog_.add({&series, 1});
  co_return counts;
}

// With RHQ's write times, so that whatever has been written to onehop wins.
Task<> RhqTable::store(const Series& series, std::vector<Legacy> aggregates, RhqCounts& counts) const {
  const Instant read = Clock::now();
  counts.partial += static_cast<std::int64_t>(std::erase_if(aggregates, std::not_fn(&Legacy::complete)));
  if (aggregates.empty()) co_return;
  net::Batch batch(cql::BatchType::unlogged);
  for (const Legacy& legacy : aggregates) {
    batch.add(archive_.put(series.id, tier_, {legacy.start, *legacy.min, *legacy.max, *legacy.average, {}},
                           legacy.ttl.value_or(0), legacy.written));
  }
  co_await std::move(batch).run();
  co_await verify(series.id, aggregates, read);
  counts.copied += std::ssize(aggregates);
  co_await rate_.take(aggregates.size());
}

Task<> RhqTable::verify(SeriesId series, std::span<const Legacy> aggregates, Instant read) const {
  const std::vector<Rollup> stored =
      co_await archive_.rollups(series, tier_, {aggregates.front().start, aggregates.back().start + 1},
                                std::numeric_limits<int>::max());
  for (const Legacy& legacy : aggregates) {
    const auto found = std::ranges::lower_bound(stored, legacy.start, {}, &Rollup::start);
    if (found == stored.end() || found->start != legacy.start) {
      if (legacy.ttl && Clock::now() >= read + std::chrono::seconds(*legacy.ttl - 1)) continue;
    } else if (found->count || (same_bits(found->min, *legacy.min) && same_bits(found->max, *legacy.max) &&
                                same_bits(found->sum, *legacy.average))) {
      continue;  // One with a count is live data.
    }
    throw std::runtime_error(
        fmt::format("the aggregate at {} did not read back as it was written", legacy.start));
  }
}

}  // namespace onehop::store::series
