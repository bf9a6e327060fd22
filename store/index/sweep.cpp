#include "onehop/store/index/sweep.hpp"

#include <spdlog/spdlog.h>

#include "onehop/net/statement_log.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::indexes {
namespace {

using namespace std::chrono_literals;
using Row = Pairs::DatedRow;

constexpr Size largest_stretch{.pairs = 500, .bytes = 1 << 20};
constexpr double warning_fill = 0.8;
constexpr int rest_per_work = 3;

// At most four live pairs are copied for each delete.
bool worth_clearing(std::uint64_t dead, std::uint64_t live) {
  return dead >= 16 && dead * 4 >= live;
}

void add(Size& size, const Row& row) {
  ++size.pairs;
  size.bytes += row.key.size() + row.cell.value->size();
}

// One walk over one index.
class Pass {
 public:
  // Without a time it only measures. A thorough one rewrites every stretch.
  Pass(const Index& index, std::optional<net::WriteTime> time, bool thorough)
      : index_(index), time_(time), thorough_(thorough) {}

  Task<Sweeper::Outcome> run() {
    net::RequestOptions options;
    if (time_) options.consistency = cql::Consistency::all;
    RowBudget budget = index_.budget;
    for (Range rest;;) {
      const std::size_t asked = budget.rows();
      const auto rows = co_await index_.home.read_dated(index_.id, rest.low(), asked, options);
      const Size before = outcome_.size;
      for (const Row& row : rows) {
        if (ends_stretch(row)) co_await close_stretch(row.key);
        take(row);
      }
      if (rows.size() < asked) break;
      rest.after(last_key_);
      budget.observe({outcome_.size.pairs - before.pairs, outcome_.size.bytes - before.bytes});
    }
    co_await close_stretch(std::nullopt);
    co_return outcome_;
  }

  // Whether it ended with a tombstone on its way.
  bool writing() const { return writing_; }

 private:
  struct Stretch {
    Range range{};
    std::vector<Row> live{};
    Size size{};
    std::size_t dead = 0;
  };

  bool is_old(const Row& row) const { return time_ && row.time <= *time_; }

  // A new row may be on one replica only, and hide from us what the others must keep. So none is covered.
  bool ends_stretch(const Row& row) const {
    if (!is_old(row)) return thorough_ || stretch_.dead > 0 || !stretch_.live.empty();
    return stretch_.size.pairs >= largest_stretch.pairs || stretch_.size.bytes >= largest_stretch.bytes;
  }

  void take(const Row& row) {
    last_key_ = row.key;
    if (row.cell.value) add(outcome_.size, row);
    if (!is_old(row)) {
      outcome_.met_new_rows = true;
      outcome_.postponed += row.cell.value ? 0 : 1;
      stretch_.range.after(row.key);
    } else if (row.cell.value) {
      stretch_.live.push_back(detached(row));
      add(stretch_.size, row);
    } else {
      ++stretch_.dead;
    }
  }

  // A tombstone reaches from row to row, so it replaces older ones, and at most one lies between two rows.
  Task<> close_stretch(std::optional<std::string_view> next_key) {
    Stretch stretch = std::exchange(stretch_, {});
    stretch_.range.after(last_key_);
    if (next_key) stretch.range.before(*next_key);
    const bool worthwhile = worth_clearing(stretch.dead, stretch.live.size());
    if (!time_ || stretch.range.empty() || !(worthwhile || thorough_)) co_return;
    writing_ = true;
    co_await index_.home.rewrite(index_.id, stretch.range, stretch.live, *time_);
    writing_ = false;
    outcome_.cleared += stretch.dead;
  }

  // Or each survivor of a mass delete would keep a whole reply in memory.
  static Row detached(const Row& row) {
    const Bytes both(std::string(row.key).append(*row.cell.value));
    return {both.slice(0, row.key.size()), {row.cell.writer, both.view().substr(row.key.size())}, row.time};
  }

  const Index& index_;
  std::optional<net::WriteTime> time_;
  bool thorough_;
  bool writing_ = false;
  Bytes last_key_;
  Stretch stretch_;
  Sweeper::Outcome outcome_;
};

Task<> run_chores(Options options, Progress& progress, Database& database) {
  Sweeper sweeper(database, std::move(options));
  co_await sweeper.run(progress);
}

Task<> run_once(Options options, Progress& progress, Database& database) {
  Sweeper sweeper(database, std::move(options));
  const std::uint64_t cleared = co_await sweeper.sweep_all(progress);
  spdlog::info("swept the indexes, and cleared {} deleted keys away", cleared);
}

}  // namespace

Duration Sweeper::horizon() const {
  return write_limit(database_.terms()) + 2 * database_.terms().between_instances();
}

Task<Sweeper::Outcome> Sweeper::sweep(std::string name) {
  if (name.empty()) co_return co_await clear(catalog_.names());
  const IndexPtr index = co_await catalog_.find(name);
  if (!index) {
    co_await catalog_.finish_drop(name);
    report(name, {});
    co_return Outcome();
  }
  const Outcome outcome = co_await clear(*index);
  if (outcome.size.pairs != index->size.pairs || outcome.size.bytes != index->size.bytes)
    co_await catalog_.record_size(*index, outcome.size);
  report(name, outcome.size);
  co_return outcome;
}

// A tombstone that missed a replica would let what it covers come back once it has expired. The next pass
// cannot see where that was, since the other replicas' tombstone hides it, and so it rewrites everything.
Task<Sweeper::Outcome> Sweeper::clear(const Index& index) {
  ++sweeps_;
  Pass pass(index, database_.write_time() - ceil<net::WriteTime::duration>(horizon()),
            interrupted_.contains(index.id));
  try {
    const Outcome outcome = co_await pass.run();
    interrupted_.erase(index.id);
    cleared_ += static_cast<std::int64_t>(outcome.cleared);
    co_return outcome;
  } catch (const net::Error& error) {
    if (pass.writing()) interrupted_.insert(index.id);
    spdlog::debug("index {:?} cannot be cleared now: {}", index.name, net::without_values(error.what()));
  }
  Pass measure(index, std::nullopt, false);
  Outcome outcome = co_await measure.run();
  outcome.replica_away = true;
  co_return outcome;
}

Task<std::uint64_t> Sweeper::sweep_all(Progress& progress) {
  const Instant old_enough = Clock::now() + horizon() + database_.terms().between_instances();
  std::uint64_t cleared = 0;
  std::uint64_t done = 0;
  PageRequest request{.limit = most_keys};
  do {
    Page<std::string> page = co_await catalog_.list(request);
    if (!page.next) page.items.emplace_back();
    for (const std::string& name : page.items) {
      for (bool done_with_it = false; !done_with_it;) {
        const bool early = Clock::now() < old_enough;
        const Outcome outcome = co_await sweep(name);
        if (outcome.replica_away) throw Error(Failure::unavailable, "a sweep needs every replica: try again");
        cleared += outcome.cleared;
        done_with_it = !early || !outcome.met_new_rows;
        if (!done_with_it) co_await async::sleep_until(old_enough);
      }
      progress.set({"indexes swept", ++done});
    }
    request.cursor = page.next;
  } while (request.cursor);
  // The list has left a chore for each drop that was cut short.
  while (const auto name = catalog_.options().chores->take(Instant::max()))
    co_await catalog_.finish_drop(*name);
  co_return cleared;
}

Task<> Sweeper::run(Progress& progress) {
  Chores& chores = *catalog_.options().chores;
  for (Duration rest{};; co_await async::sleep_for(rest)) {
    const Instant start = Clock::now();
    const std::optional<std::string> name = chores.take(start);
    rest = database_.terms().lease / 4;
    if (!name) continue;
    progress.set({"sweeping an index"});
    try {
      const Outcome outcome = co_await sweep(*name);
      if (outcome.replica_away) {
        chores.add(*name, 6 * horizon());
      } else if (worth_clearing(outcome.postponed, outcome.size.pairs)) {
        chores.add(*name, horizon());
      }
    } catch (const std::exception& error) {
      spdlog::debug("the sweep of index {:?} will try again: {}", *name, net::without_values(error.what()));
      chores.add(*name, horizon());
    }
    progress.set({});
    rest = rest_per_work * (Clock::now() - start);
  }
}

// Only indexes that have been nearly full get a gauge: there may be millions of others.
void Sweeper::report(const std::string& name, Size size) {
  const double fill = catalog_.options().fill(size);
  if (fill >= warning_fill) {
    spdlog::warn("index {:?} is at {:.0f}% of its limit, with {} pairs of {} bytes in all{}", name,
                 fill * 100, size.pairs, size.bytes, fill >= 1 ? ": it takes no more puts" : "");
    nearly_full_[name] = &database_.stats.gauge(
        "index_fill_percent", "How much of its limit an index has used, once that has reached 80%.",
        {{"index", name}});
  }
  if (const auto gauge = nearly_full_.find(name); gauge != nearly_full_.end())
    *gauge->second = static_cast<std::int64_t>(fill * 100);
}

Job background_sweep(Options options, Progress& progress) {
  return std::bind_front(run_chores, std::move(options), std::ref(progress));
}

Job full_sweep(Options options, Progress& progress) {
  return std::bind_front(run_once, std::move(options), std::ref(progress));
}

}  // namespace onehop::store::indexes
