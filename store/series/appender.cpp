#include "onehop/store/series/appender.hpp"

#include "onehop/base/random.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr std::size_t requests_per_trip = 64;
constexpr std::size_t trips_per_shard = 1;
constexpr std::size_t rows_at_once = 8;
constexpr int most_attempts = 3;
constexpr std::int64_t points_worth_announcing = 32'768;

}  // namespace

Appender::Appender(Database& database, std::size_t max_backlog)
    : database_(database),
      max_backlog_(static_cast<std::int64_t>(max_backlog) / shard_count),
      writer_(random_number()),
      trips_(database.session.executor(), {requests_per_trip, trips_per_shard},
             std::bind_front(&Appender::append_together, this)) {}

Task<> Appender::check_room(Shard shard) {
  if (Clock::now() > views_[shard].valid_until) co_await refresh(shard);
  if (views_[shard].backlog > max_backlog_)
    throw Error(Failure::backlog, "too many points are waiting to be sealed");
}

Task<> Appender::refresh(Shard shard) {
  View& view = views_[shard];
  view.valid_until = Clock::now() + database_.terms().lease;  // Other requests go on with the old figures.
  const Log::Backlog backlog = co_await log_.backlog(shard);
  view.backlog = 0;
  for (const auto& [epoch, points] : backlog) view.backlog += points;
}

Task<> Appender::append(Shard shard, const Entries& entries) {
  return trips_.submit(shard, entries);
}

Task<> Appender::append_together(Shard shard, std::span<const Entries* const> group) {
  std::vector<std::string> rows(1);
  std::int64_t points = 0;
  for (const Entries* entries : group) {
    points += static_cast<std::int64_t>(entries->points);
    for (const std::string& row : entries->rows) {
      if (!rows.back().empty() && rows.back().size() + row.size() > Entries::row_size) rows.emplace_back();
      rows.back() += row;
    }
  }

  for (int attempt = 0; attempt < most_attempts; ++attempt, ++repeats_) {
    const Instant limit = Clock::now() + calendar_.append_limit();
    const net::WriteTime time = database_.write_time();
    const Epoch epoch = calendar_.epoch_at(time);
    co_await announce(shard, epoch, points);
    co_await in_parallel(rows_at_once, rows.size(), [&](std::size_t part) {
      const Bytes row = seal(partition_name(shard, epoch), rows[part]);
      return insert_row_(row, shard, epoch, time, writer_, static_cast<std::int32_t>(part))
          .run({.timestamp = time});
    });
    if (Clock::now() < limit) co_return;
  }
  throw Error(Failure::timeout, "Cassandra did not answer in time");
}

// Readers and sealers find an epoch's rows by this, and judge the backlog by its counts.
Task<> Appender::announce(Shard shard, Epoch epoch, std::int64_t points) {
  View& view = views_[shard];
  if (view.epoch != epoch) view = {.valid_until = view.valid_until, .backlog = view.backlog, .epoch = epoch};
  view.backlog += points;
  const std::int64_t total = view.points += points;
  if (view.announced && total < *view.announced + points_worth_announcing) co_return;

  // Clocks that agree can still all be set back. What is appended behind a sealer would be lost.
  if (!view.announced && epoch <= (co_await log_.marks(shard)).frozen)
    throw Error(Failure::clock_skew, "the clocks have gone back to a time whose points are already sealed");
  co_await insert_epoch_(total, shard, epoch, writer_).run();
  if (view.epoch == epoch) view.announced = total;
}

}  // namespace onehop::store::series
