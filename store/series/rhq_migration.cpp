#include "onehop/store/series/rhq_migration.hpp"

#include <list>
#include <sstream>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "onehop/store/resumable.hpp"
#include "onehop/store/schema.hpp"
#include "onehop/store/series/rhq_table.hpp"

namespace onehop::store::series {
namespace {

constexpr std::size_t schedules_at_once = 16;

class Migration {
 public:
  Migration(Database& database, const RhqOptions& options, Progress& progress)
      : job_(database, "rhq/" + options.keyspace), rate_(options.rate), progress_(progress) {
    for (const Tier& tier : tiers) parts_.emplace_back(database, options.keyspace, tier, rate_);
  }

  Task<> run() {
    for (Part& part : parts_) co_await survey(part);
    for (Part& part : parts_) co_await copy(part);

    const ResumableJob::Tally& tally = job_.tally();
    spdlog::info("{} done, {} skipped as done before, {} failed", tally.done, tally.skipped,
                 tally.failures.size());
    for (const auto& [unit, reason] : tally.failures)
      failures_.push_back(fmt::format("{}: {}", unit, reason));
    if (failures_.empty()) co_return;
    throw std::runtime_error(fmt::format("the migration is incomplete; run it again to retry these:\n  {}",
                                         fmt::join(failures_, "\n  ")));
  }

 private:
  struct Part {
    Part(Database& database, std::string_view keyspace, const Tier& tier, RateLimit& rate)
        : table(database, keyspace, tier, rate), tier_name(tier.name) {}

    RhqTable table;
    std::string_view tier_name;
    std::vector<std::int32_t> schedules;
    std::size_t left = 0;
    RhqCounts counts;
  };

  Task<> survey(Part& part) {
    progress_.set({fmt::format("listing the schedules of {}", part.table.name())});
    try {
      part.schedules = co_await part.table.schedules();
      part.left = part.schedules.size();
    } catch (const net::Error& error) {
      failures_.push_back(fmt::format("{}: {}", part.table.name(), error.what()));
    } catch (const cql::TypeMismatch& error) {
      failures_.push_back(fmt::format("{} is not RHQ's: {}", part.table.name(), error.what()));
    }
  }

  Task<> copy(Part& part) {
    const auto name = [&](std::size_t i) {
      return fmt::format("{}, schedule {}", part.table.name(), part.schedules[i]);
    };
    const auto work = [&](std::size_t i) { return copy_schedule(part.table, part.schedules[i]); };
    const auto ended = [&](const std::optional<std::string>& note) {
      RhqCounts counts;
      std::istringstream(note.value_or("")) >> counts.copied >> counts.partial;
      part.counts.copied += counts.copied;
      part.counts.partial += counts.partial;
      --part.left;
      show_progress();
    };
    show_progress();
    co_await job_.run({part.schedules.size(), name, work, ended}, schedules_at_once);
    spdlog::info("{}: {} schedules, {} aggregates copied and verified, {} partial aggregates left out",
                 part.table.name(), part.schedules.size(), part.counts.copied, part.counts.partial);
  }

  static Task<std::string> copy_schedule(const RhqTable& table, std::int32_t schedule) {
    const RhqCounts counts = co_await table.copy(schedule);
    co_return fmt::format("{} {}", counts.copied, counts.partial);
  }

  void show_progress() {
    Progress::Step step{"schedules left:", job_.tally().seen()};
    for (const Part& part : parts_) {
      step.name += fmt::format(" {} in {}{}", part.left, part.tier_name, &part == &parts_.back() ? "" : ",");
      step.total += part.schedules.size();
    }
    progress_.set(std::move(step));
  }

  ResumableJob job_;
  RateLimit rate_;
  Progress& progress_;
  std::list<Part> parts_;
  std::vector<std::string> failures_;
};

}  // namespace

Task<> migrate_rhq(Database& database, RhqOptions options, Progress& progress) {
  if (!is_identifier(options.keyspace) || database.session.topology()->keyspace(options.keyspace) == nullptr)
    throw std::runtime_error(fmt::format("the cluster has no keyspace '{}'", options.keyspace));
  Migration migration(database, options, progress);
  co_await migration.run();
}

}  // namespace onehop::store::series
