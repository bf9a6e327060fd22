#pragma once

#include <numeric>

#include "onehop/store/index/index_store.hpp"
#include "onehop/store/index/sweep.hpp"
#include "store/support.hpp"
#include "support/scale.hpp"

namespace onehop::store::indexes {

using Model = std::map<std::string, std::string>;

inline std::string key_of(int number) {
  return fmt::format("key-{:07}", number);
}

struct IndexSite : Site {
  IndexSite(Executor executor, const net::SessionOptions& cassandra, const Options& chosen)
      : Site(executor, cassandra, {.keyspace = "indexes", .terms = {.clock_bound = 100ms, .lease = 500ms}}),
        indexes(database, chosen),
        sweeper(database, chosen) {}

  IndexStore indexes;
  Sweeper sweeper;
};

// Any number of sites on one event loop. Each test has an index of its own.
class IndexTest : public testing::Test {
 protected:
  explicit IndexTest(const node::Access& access) : cassandra(net::options_for(access)) {}

  void TearDown() override {
    for (IndexSite& site : sites_) {
      loop.run(site.housekeeper.stop());
      loop.run(site.session.close());
    }
  }

  IndexSite& open_site(const Options& options = {},
                       net::Timestamps::WallClock clock = std::chrono::system_clock::now) {
    cassandra.timestamps = std::make_shared<net::Timestamps>(std::move(clock));
    IndexSite& site = sites_.emplace_back(loop.session.executor(), cassandra, options);
    loop.run(site.open());
    return site;
  }

  // Gives each key its own name as its value, or deletes it.
  static Task<> change(IndexSite& site, std::string index, std::vector<int> numbers, bool put) {
    std::vector<std::string> keys;
    std::ranges::transform(numbers, std::back_inserter(keys), key_of);
    std::vector<Change> changes;
    changes.reserve(keys.size());
    for (const std::string& key : keys)
      changes.push_back({key, put ? std::optional<std::string_view>(key) : std::nullopt});
    co_await site.indexes.apply(index, changes);
  }

  // In batches, or if `batch` is 1 a hundred requests at a time.
  void change_all(IndexSite& site, const std::string& index, std::span<const int> numbers, bool put,
                  int batch = 1000) {
    const auto count = static_cast<int>(numbers.size());
    const auto part = [&](int first) {
      const auto some = numbers.subspan(first, std::min(batch, count - first));
      return change(site, index, {some.begin(), some.end()}, put);
    };
    if (batch == 1) return loop.run_many(count, part);
    for (int first = 0; first < count; first += batch) loop.run(part(first));
  }

  static std::vector<int> numbers(int first, int count) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

  void expect_scans(IndexSite& site, const std::string& index, std::vector<int> expected) {
    std::ranges::sort(expected);
    for (const bool reverse : {false, true}) {
      Range range;
      range.reverse = reverse;
      std::vector<int> found;
      PageRequest request{.limit = 300};
      do {
        const Page<Pair> page = loop.run(site.indexes.scan(index, range, request));
        for (const Pair& pair : page.items) {
          EXPECT_EQ(pair.value.view(), pair.key.view());
          found.push_back(std::stoi(std::string(pair.key.view().substr(4))));
        }
        request.cursor = page.next;
      } while (request.cursor);
      if (reverse) std::ranges::reverse(found);
      EXPECT_EQ(found, expected) << index << (reverse ? " in reverse" : "");
    }
  }

  // Deletes all but 1,000 keys: one by one and in batches, from the front and at random.
  void survive_mass_deletes(int deleted) {
    constexpr int kept = 1000;
    IndexSite& site = open_site();
    std::map<std::string, std::vector<int>> survivors;
    for (const int batch : {1, 1000}) {
      for (const bool shuffled : {false, true}) {
        const std::string index = fmt::format("{}, batches of {}, shuffled: {}", name, batch, shuffled);
        loop.run(site.indexes.create(index));
        std::vector<int> all = numbers(0, deleted + kept);
        change_all(site, index, all, true);
        if (shuffled) std::ranges::shuffle(all, std::mt19937(batch));
        change_all(site, index, std::span(all).first(deleted), false, batch);
        survivors[index].assign(all.begin() + deleted, all.end());
        expect_scans(site, index, survivors[index]);
      }
    }
    loop.pause(site.sweeper.horizon());
    for (const auto& [index, expected] : survivors) {
      const Sweeper::Outcome outcome = loop.run(site.sweeper.sweep(index));
      EXPECT_EQ(outcome.size.pairs, kept);
      EXPECT_GT(outcome.cleared, deleted - 16);  // A last few are not worth a tombstone.
      expect_scans(site, index, expected);
      EXPECT_EQ(loop.run(site.indexes.scan(index, {}, {.limit = kept})).items.size(), kept);
    }
  }

  net::SessionOptions cassandra;
  net::Client loop{cassandra};
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();

 private:
  std::list<IndexSite> sites_;
};

}  // namespace onehop::store::indexes
