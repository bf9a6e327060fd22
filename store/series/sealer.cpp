#include "onehop/store/series/sealer.hpp"

#include <spdlog/spdlog.h>

#include "onehop/store/parallel.hpp"
#include "onehop/store/series/series_seal.hpp"

namespace onehop::store::series {
namespace {

using namespace std::chrono_literals;

// A seal costs much the same for each series, however few points it has. So a shard waits the longer the more
// series it has, unless its points reach a quarter of what it may hold.
constexpr Duration wait_per_series = 50ms;
constexpr int fewest_epochs_waited = 2;
constexpr std::size_t due_at_share = 4;

constexpr std::size_t points_per_seal = 4'000'000;  // It ends with the epoch that passes this.
constexpr std::size_t series_at_once = 128;

// A sealer that missed what another data centre has acknowledged would drop it with the log.
net::RequestOptions everywhere(const net::Session& session) {
  const bool one_centre =
      std::ranges::all_of(session.topology()->nodes, [](const auto& node) { return node->in_local_dc(); });
  if (one_centre || !cql::is_local(session.options().consistency)) return {};
  return {.consistency = cql::Consistency::each_quorum};
}

}  // namespace

Sealer::Sealer(Database& database, SeriesOptions options)
    : database_(database), options_(std::move(options)) {}

Task<> Sealer::run() {
  for (std::string trouble;; co_await async::sleep_for(database_.terms().lease)) {
    for (Shard shard = 0; shard < shard_count; ++shard) {
      const auto cancellation = co_await asio::this_coro::cancellation_state;
      try {
        co_await seal_if_due(shard);
      } catch (const std::exception& error) {
        if (cancellation.cancelled() != asio::cancellation_type::none) throw;
        ++failures_;
        if (std::exchange(trouble, error.what()) != error.what())
          spdlog::warn("sealing will try again: {}", net::without_values(trouble));
      }
    }
  }
}

Task<> Sealer::seal_if_due(Shard shard) {
  level_ = everywhere(database_.session);
  const Log::Backlog backlog = co_await log_.backlog(shard);
  backlog_ -= std::exchange(backlogs_[shard], 0);
  for (const auto& [epoch, points] : backlog) backlogs_[shard] += points;
  backlog_ += backlogs_[shard];
  if (backlog.empty() || backlog.begin()->first > last_closed()) co_return;

  const Duration waited = (last_closed() - backlog.begin()->first) * calendar_.epoch_length();
  const Duration patience =
      std::max<Duration>(fewest_epochs_waited * calendar_.epoch_length(),
                         (co_await claim_.peek(shard)).series.value_or(0) * wait_per_series);
  if (waited >= std::min(patience, options_.seal_after) ||
      backlogs_[shard] * shard_count * due_at_share >= options_.max_backlog) {
    co_await seal(shard);
  }
}

Task<> Sealer::catch_up(Progress& progress) {
  const Duration skew = database_.terms().between_instances();
  const Epoch last = calendar_.epoch_at(database_.write_time() + ceil<net::WriteTime::duration>(skew));
  for (Shard shard = 0; shard < shard_count; ++shard) {
    progress.set({"sealing", static_cast<std::uint64_t>(shard), shard_count});
    const Log::Backlog backlog = co_await log_.backlog(shard);
    if (backlog.empty()) continue;
    const Epoch goal = std::min(last, backlog.rbegin()->first);
    while (!co_await catch_up(shard, goal)) co_await async::sleep_for(database_.terms().lease / 10);
  }
}

Task<bool> Sealer::catch_up(Shard shard, Epoch last) {
  if (last > last_closed()) co_return false;
  try {
    co_await seal(shard);
  } catch (const ClaimLost&) {
    // Its new holder goes on with it.
  }
  const Log::Backlog backlog = co_await log_.backlog(shard);
  co_return backlog.empty() || backlog.begin()->first > last;
}

Task<> Sealer::seal(Shard shard) {
  level_ = everywhere(database_.session);
  const std::optional<Claim::State> found = co_await claim_.take(shard);
  if (!found) co_return;

  const Epoch closed = std::max(last_closed(), found->frozen.value_or(0));
  const Log::Backlog backlog = co_await log_.backlog(shard);
  ChangesBySeries changes;
  std::size_t points = 0;
  Epoch last = found->frozen.value_or(0);
  for (const auto& [epoch, estimate] : backlog) {
    if (epoch > closed || (epoch > last && points >= points_per_seal)) break;
    if (epoch <= found->sealed) continue;
    co_await log_.read(shard, epoch,
                       [&](std::string_view row) { points += sort_entries(row, Take::all_series, changes); });
    co_await claim_.keep();
    last = std::max(last, epoch);
  }

  if (last > found->sealed.value_or(0)) {
    co_await claim_.freeze(last);
    const SealContext context{archive_, reclaimer_, claim_, options_.retention, *found};
    co_await in_parallel(series_at_once, changes.size(), [&, next = changes.begin()](std::size_t) mutable {
      auto& [series, its_changes] = *next++;
      return seal_series(context, series, std::move(its_changes));
    });
    co_await claim_.commit(last, changes.size());
    sealed_ += static_cast<std::int64_t>(points);
  }
  co_await reclaimer_.settle(shard);
  co_await log_.drop(shard, backlog, last);
  co_await claim_.release();
}

// The job owns its sealer, whose coalescers may still have a handler queued when the task ends.
Job sealing_job(SeriesOptions options) {
  return [options = std::move(options), sealer = std::shared_ptr<Sealer>()](Database& database) mutable {
    sealer = std::make_shared<Sealer>(database, options);
    return sealer->run();
  };
}

Job catch_up_job(SeriesOptions options, Progress& progress) {
  return [&progress, options = std::move(options),
          sealer = std::shared_ptr<Sealer>()](Database& database) mutable {
    sealer = std::make_shared<Sealer>(database, options);
    return sealer->catch_up(progress);
  };
}

}  // namespace onehop::store::series
