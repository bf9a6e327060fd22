// Copies the legacy table to the past: every cell gets one stored timestamp from a week before dual writing
// began, so a live write wins whether it arrives first or last, and a repeat changes nothing.
#include <spdlog/spdlog.h>

#include "onehop/store/contacts/migration.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/parallel.hpp"
#include "onehop/store/resumable.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t ranges_at_once = 4;
constexpr std::size_t users_at_once = 8;
constexpr int attempts_per_range = 3;

class Backfill {
 public:
  Backfill(Stores& stores, const MigrationState& state, const BackfillOptions& options, Progress& progress)
      : stores_(stores),
        state_(state),
        options_(options),
        progress_(progress),
        job_(stores.database(),
             fmt::format("contacts/{}/{}", state.past.value().time_since_epoch().count(), state.run)),
        rate_(options.rate) {}

  // Each range is recorded once it is done. So that a rerun need not ask after them all, the position is
  // recorded too, for as long as none before it has failed.
  Task<std::string> run() {
    std::optional<std::string> after;
    if (const auto position = co_await job_.recall("position")) {
      passed_ = std::stoull(*position);
      after = position->substr(position->find(' ') + 1);
    }
    UserRanges pages(stores_, options_.batch, after);
    total_ = co_await pages.estimate_contacts();
    for (std::vector<UserRange> ranges; !(ranges = co_await pages.next()).empty();) {
      co_await copy_all(ranges);
      co_await amend(stores_, state_, {});
      if (job_.tally().failures.empty())
        co_await job_.record("position", fmt::format("{} {}", passed_, ranges.back().last));
    }
    co_await find_rows_without_user();
    co_return co_await conclude();
  }

 private:
  Task<> copy_all(const std::vector<UserRange>& ranges) {
    const auto name = [&](std::size_t i) {
      return fmt::format("users {:?} to {:?}", ranges[i].first, ranges[i].last);
    };
    const auto work = [&](std::size_t i) { return copy_range(ranges[i]); };
    const auto ended = [this](const std::optional<std::string>& note) {
      passed_ += std::stoull(note.value_or("0"));
      progress_.set({fmt::format("contacts copied ({})", passed_), passed_, total_});
    };
    co_await job_.run({ranges.size(), name, work, ended}, ranges_at_once);
  }

  Task<std::string> copy_range(const UserRange& range) {
    if (const std::size_t most = stores_.options().max_per_user;
        range.first == range.last && range.contacts > most) {
      report({fmt::format("user {:?}: {} rows, and contacts.max_per_user is {}", range.first, range.contacts,
                          most)});
      co_return "0";
    }
    co_await rate_.take(range.contacts);
    for (int attempt = 1;; ++attempt) {
      try {
        co_return std::to_string(co_await read_and_write(range));
      } catch (const Error& error) {
        if (error.kind() == Failure::legacy_refused || attempt == attempts_per_range) throw;
      } catch (const net::Error&) {
        if (attempt == attempts_per_range) throw;
      }
      co_await async::sleep_for(std::chrono::seconds(attempt));
    }
  }

  // Rows that have been held up are read again, lest they outlive the tombstones of later deletes.
  Task<std::size_t> read_and_write(const UserRange& range) {
    const Instant fresh_until = Clock::now() + options_.flight;
    Legacy& legacy = stores_.legacy();
    std::vector<std::pair<std::string, std::vector<Change>>> books;
    std::size_t contacts = 0;
    const std::vector<std::string> faults = co_await legacy.pool().use([&](SqlConnection& sql) {
      LegacyRows rows = legacy.table().read_users(sql, range.first, range.last);
      for (auto& [user, book] : rows.by_user) {
        std::vector<Change>& changes = books.emplace_back(user, std::vector<Change>()).second;
        for (Contact& contact : book) {
          Change& change = changes.emplace_back(Change{0, *state_.past, contact.id});
          change.effect = Effect::of({.after = std::move(contact)}, Effect::Extent::whole_row);
        }
        contacts += changes.size();
      }
      return std::move(rows.faults);
    });
    co_await in_parallel(users_at_once, books.size(), [&](std::size_t i) {
      return stores_.journal().rows().write(books[i].first, books[i].second, fresh_until);
    });
    copied_ += contacts;
    report(faults);
    co_return contacts;
  }

  // A range with a bad row stays unrecorded, so that a rerun copies the row once it has been put right.
  void report(const std::vector<std::string>& faults) {
    for (const std::string& fault : faults) bad_rows_.add(fault);
    if (faults.empty() || options_.skip_bad_rows) return;
    ++ranges_with_bad_rows_;
    throw std::runtime_error("some rows cannot be copied");
  }

  Task<> find_rows_without_user() {
    const Mapping& mapping = stores_.legacy().table().mapping();
    const SqlResult rows = co_await stores_.legacy().pool().run(
        fmt::format("SELECT t.{}, count(*) OVER () FROM {} t WHERE t.{} IS NULL LIMIT 20",
                    mapping.id.quoted(), mapping.table, mapping.user.quoted()));
    for (int row = 0; row < rows.rows(); ++row) {
      bad_rows_.add(
          fmt::format("row {}: it has no user, like {} rows in all", rows.text(row, 0), rows.text(row, 1)));
    }
  }

  Task<std::string> conclude() {
    std::string summary = fmt::format("{} contacts copied in this run", copied_);
    if (bad_rows_.count() > 0) summary += "\nthese cannot be copied:" + bad_rows_.text();
    if (const std::size_t failed = job_.tally().failures.size() - ranges_with_bad_rows_; failed > 0) {
      throw std::runtime_error(
          fmt::format("{}\nthe backfill is not complete: {} batches failed, as the log says; run it again",
                      summary, failed));
    }
    if (bad_rows_.count() > 0 && !options_.skip_bad_rows) {
      throw std::runtime_error(summary +
                               "\nthe backfill is not complete: correct or delete these in PostgreSQL and "
                               "run it again, or leave them behind with --skip-bad-rows");
    }
    co_await amend(stores_, state_, [](MigrationState& state) { state.backfilled = true; });
    co_return summary + "\nthe backfill is complete; next: onehop migrate contacts verify";
  }

  Stores& stores_;
  MigrationState state_;
  BackfillOptions options_;
  Progress& progress_;
  ResumableJob job_;
  RateLimit rate_;
  std::uint64_t total_ = 0;
  std::uint64_t passed_ = 0;  // by earlier runs too
  std::uint64_t copied_ = 0;
  Findings bad_rows_;
  std::size_t ranges_with_bad_rows_ = 0;
};

}  // namespace

Task<std::string> backfill(Stores& stores, BackfillOptions options, Progress& progress) {
  MigrationState state = co_await expect_dual_writes(stores);
  if (options.from_start) {
    ++state.run;
    co_await amend(stores, state, [&state](MigrationState& stored) { stored.run = state.run; });
  }
  Backfill job(stores, state, options, progress);
  co_return co_await job.run();
}

}  // namespace onehop::store::contacts
