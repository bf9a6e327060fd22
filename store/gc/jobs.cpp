// Each job keeps its Collector, so that the statements outlive the requests of a run that has failed.
#include "onehop/store/gc/jobs.hpp"

#include <random>

#include <spdlog/spdlog.h>

#include "onehop/store/gc/collector.hpp"

namespace onehop::store {
namespace {

Task<> run_once(Collector& collector, bool dry_run, std::string& outcome) {
  const GcTally tally = co_await collector.run();
  outcome = fmt::format("{} {} of {} chunks, and {} unfiled messages", dry_run ? "would remove" : "removed",
                        tally.chunks_removed, tally.chunks_seen, tally.messages_removed);
}

std::int64_t& runs(Stats& stats, const std::string& outcome) {
  return stats.counter("gc_runs_total", "Scheduled garbage collections.", {{"outcome", outcome}});
}

// The first pause is random, so that instances which start together do not collect together.
Task<> run_regularly(Collector& collector, Stats& stats, Progress& progress, Duration interval) {
  std::int64_t& finished = runs(stats, "finished");
  std::int64_t& failed = runs(stats, "failed");
  const asio::cancellation_state caller = co_await asio::this_coro::cancellation_state;
  std::random_device random;
  for (Duration pause = interval / 100 * std::uniform_int_distribution(5, 100)(random);; pause = interval) {
    progress.set({});
    co_await async::sleep_for(pause);
    try {
      std::string outcome;
      co_await run_once(collector, false, outcome);
      spdlog::info("garbage collection {}", outcome);
      ++finished;
    } catch (const std::exception& error) {
      if (caller.cancelled() != asio::cancellation_type::none) throw;
      spdlog::warn("garbage collection stopped: {}", net::without_values(error.what()));
      ++failed;
    }
  }
}

}  // namespace

Job collect_once(const GcOptions& options, Progress& progress, std::string& outcome) {
  return
      [options, &progress, &outcome, collector = std::shared_ptr<Collector>()](Database& database) mutable {
        collector = std::make_shared<Collector>(database, options, progress);
        return run_once(*collector, options.dry_run, outcome);
      };
}

Job collect_regularly(const GcOptions& options, Progress& progress) {
  return [options, &progress, collector = std::shared_ptr<Collector>()](Database& database) mutable {
    collector = std::make_shared<Collector>(database, options, progress);
    return run_regularly(*collector, database.stats, progress, options.interval);
  };
}

}  // namespace onehop::store
