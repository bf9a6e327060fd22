// Races, faults and sweeps, on a node that fails a read at 500 tombstones.
#include <deque>

#include <boost/uuid/uuid_io.hpp>

#include "index/support.hpp"

namespace onehop::store::indexes {
namespace {

using std::chrono::system_clock;
using testing::ElementsAre;

class Indexes : public IndexTest {
 protected:
  Indexes() : IndexTest(shared_node().access()) {}

  IndexSite& open_site_behind_proxy() {
    const auto direct = std::exchange(cassandra.contact_points, {{"127.0.0.1", proxy.endpoint().port()}});
    IndexSite& site = open_site();
    cassandra.contact_points = direct;
    return site;
  }

  bool has(IndexSite& site, int number) {
    return loop.run(site.indexes.get(name, key_of(number))).has_value();
  }

  test::FaultProxy proxy{{asio::ip::make_address(shared_node().address()), shared_node().port()}};
};

constexpr int raced_keys = 40;

// Each batch puts half of the keys and deletes the others. No batch's values are all the greatest.
Task<> write_generations(IndexSite& site, std::string index, int writer, int& writing) {
  for (int generation = 0; generation < 150; ++generation) {
    std::deque<std::string> texts;
    std::vector<Change> changes;
    for (int i = 0; i < raced_keys; ++i) {
      changes.push_back({texts.emplace_back(key_of(i)), std::nullopt});
      if ((i + generation) % 2 == 0)
        changes.back().value =
            texts.emplace_back(fmt::format("{}{}:{}", (i / 2 + writer) % 2, writer, generation));
    }
    co_await site.indexes.apply(index, changes);
  }
  --writing;
}

Task<> read_generations(IndexSite& site, std::string index, const int& writing, std::set<std::string>& seen) {
  std::vector<std::string> texts;
  texts.reserve(raced_keys);
  for (int i = 0; i < raced_keys; ++i) texts.push_back(key_of(i));
  const std::vector<std::string_view> keys(texts.begin(), texts.end());
  for (int turn = 0;; ++turn) {
    if (writing == 0) co_return;
    std::multiset<std::string> batches;
    if (turn % 2 == 0) {
      for (const auto& lookup : co_await site.indexes.get_all(index, keys)) {
        if (lookup.value) batches.emplace(lookup.value->view().substr(1));
      }
    } else {
      // The dead cells make this page take a second query.
      for (const Pair& pair : (co_await site.indexes.scan(index, {}, {.limit = raced_keys / 2})).items)
        batches.emplace(pair.value.view().substr(1));
    }
    if (batches.empty()) continue;
    EXPECT_EQ(batches.count(*batches.begin()), raced_keys / 2);
    EXPECT_EQ(batches.size(), raced_keys / 2);
    seen.insert(*batches.begin());
  }
}

TEST_F(Indexes, ReadersOnTwoInstancesNeverSeePartOfABatch) {
  // Such coarse clocks often give both instances one timestamp.
  const auto coarse = [] {
    return floor<std::chrono::duration<std::int64_t, std::centi>>(system_clock::now());
  };
  const std::array sites{&open_site({}, coarse), &open_site({}, coarse)};
  loop.run(sites[0]->indexes.create(name));
  int writing = 2;
  std::set<std::string> seen;
  std::vector<std::future<void>> tasks;
  for (const int i : {0, 1}) {
    tasks.push_back(loop.start(write_generations(*sites[i], name, i, writing)));
    tasks.push_back(loop.start(read_generations(*sites[i], name, writing, seen)));
  }
  for (auto& task : tasks) loop.finish(task);
  EXPECT_GT(seen.size(), 10);
}

TEST_F(Indexes, ADropHoldsOnEveryInstanceAndTheNextIndexStartsEmpty) {
  IndexSite& ahead = open_site({}, [] { return system_clock::now() + 50ms; });
  IndexSite& behind = open_site({}, [] { return system_clock::now() - 50ms; });
  EXPECT_TRUE(loop.run(ahead.indexes.create(name)));
  EXPECT_FALSE(loop.run(behind.indexes.create(name)));
  loop.run(change(ahead, name, {1, 2}, true));
  const std::string id = to_string(loop.run(ahead.indexes.open(name))->id);

  loop.run(behind.indexes.drop(name));
  EXPECT_THAT([&] { has(ahead, 1); }, fails_as(Failure::no_such_index));
  EXPECT_THAT([&] { loop.run(change(ahead, name, {1}, true)); }, fails_as(Failure::no_such_index));
  EXPECT_THAT(shared_node().query("SELECT key FROM indexes.index_pairs WHERE id = " + id),
              testing::IsEmpty());

  EXPECT_TRUE(loop.run(behind.indexes.create(name)));
  loop.run(change(behind, name, {2, 3}, true));
  expect_scans(ahead, name, {2, 3});
}

TEST_F(Indexes, AWriteThatOutlastsADropAndACreateIsInTheNewIndex) {
  IndexSite& slow = open_site_behind_proxy();
  IndexSite& other = open_site();
  loop.run(slow.indexes.create(name));
  loop.run(change(slow, name, {1}, true));

  proxy.hold_replies();
  auto writing = loop.start(change(slow, name, {2}, true));
  loop.until([&] { return has(other, 2); });
  loop.run(other.indexes.drop(name));
  loop.run(other.indexes.create(name));
  proxy.release_replies();
  loop.finish(writing);
  expect_scans(other, name, {2});
}

TEST_F(Indexes, ACreateCompletesADropThatWasCutShort) {
  IndexSite& first = open_site();
  IndexSite& second = open_site();
  loop.run(first.indexes.create(name));
  loop.run(change(first, name, {1}, true));
  shared_node().query(fmt::format("UPDATE indexes.indexes SET dropping = true WHERE name = '{}'", name));

  EXPECT_THAT([&] { has(second, 1); }, fails_as(Failure::no_such_index));
  EXPECT_TRUE(loop.run(second.indexes.create(name)));
  loop.run(change(first, name, {2}, true));
  expect_scans(second, name, {2});
}

TEST_F(Indexes, OneOfTwoCreatorsWins) {
  IndexSite& first = open_site();
  IndexSite& second = open_site();
  std::optional<bool> first_won;
  auto creating = loop.start(first.indexes.create(name), first_won);
  const bool second_won = loop.run(second.indexes.create(name));
  loop.finish(creating);
  EXPECT_NE(first_won, second_won);
  EXPECT_THAT(loop.run(first.indexes.list({})).items, testing::Contains(name).Times(1));
}

TEST_F(Indexes, GetsThatWaitTogetherShareARequest) {
  IndexSite& site = open_site();
  loop.run(site.indexes.create(name));
  loop.run(change(site, name, numbers(0, 50), true));
  std::vector<std::string> keys;
  std::ranges::transform(numbers(0, 60), std::back_inserter(keys), key_of);
  loop.run(site.indexes.open(name));
  const auto before = site.session.stats().requests;
  std::array<std::optional<std::optional<Bytes>>, 60> values;
  std::array<std::future<void>, 60> gets;
  for (int i = 0; i < 60; ++i) gets[i] = loop.start(site.indexes.get(name, keys[i]), values[i]);
  for (int i = 0; i < 60; ++i) {
    loop.finish(gets[i]);
    EXPECT_EQ(*values[i], i < 50 ? std::optional(Bytes(keys[i])) : std::nullopt);
  }
  EXPECT_LT(site.session.stats().requests - before, 10);  // The housekeeper's count too.
}

TEST_F(Indexes, ScansSurviveMassDeletes) {
  survive_mass_deletes(test::scaled(3000, 300'000));
}

TEST_F(Indexes, AFullSweepClearsWhatWasDeletedJustBefore) {
  IndexSite& site = open_site();
  loop.run(site.indexes.create(name));
  change_all(site, name, numbers(0, 100), true);
  change_all(site, name, numbers(0, 100), false);
  Progress progress;
  EXPECT_GE(loop.run(site.sweeper.sweep_all(progress)), 100);
  const Sweeper::Outcome again = loop.run(site.sweeper.sweep(name));
  EXPECT_EQ(again.cleared + again.postponed, 0);
}

TEST_F(Indexes, SweepsLoseNoWriteAndAWriteTooLateForThemIsNotAcknowledged) {
  IndexSite& slow = open_site_behind_proxy();
  IndexSite& site = open_site();
  IndexSite& other = open_site({}, [] { return system_clock::now() - 50ms; });
  loop.run(site.indexes.create(name));
  change_all(site, name, numbers(0, 6000), true);
  std::vector<int> order = numbers(0, 6000);
  std::mt19937 random(1);
  std::ranges::shuffle(order, random);
  std::set<int> live(order.begin() + 4000, order.end());
  change_all(slow, name, std::span(order).first(4000), false);

  proxy.hold_replies();
  auto late = loop.start(change(slow, name, {order[0], order[1]}, false));
  loop.pause(site.sweeper.horizon() + 100ms);
  proxy.release_replies();
  EXPECT_THAT([&] { loop.finish(late); }, fails_as(Failure::timeout));

  std::array<std::optional<Sweeper::Outcome>, 2> outcomes;
  auto first = loop.start(site.sweeper.sweep(name), outcomes[0]);
  auto second = loop.start(other.sweeper.sweep(name), outcomes[1]);
  for (int i = 0; i < 200; ++i) {
    const int number = order[random() % order.size()];
    const bool put = live.erase(number) == 0 && live.insert(number).second;
    loop.run(change(other, name, {number}, put));
  }
  loop.finish(first);
  loop.finish(second);
  EXPECT_GT(outcomes[0]->cleared + outcomes[1]->cleared, 1000);
  expect_scans(site, name, {live.begin(), live.end()});
}

TEST_F(Indexes, RulesPlaceNewIndexesAndStrandNoOldOne) {
  IndexSite& ruled =
      open_site({.rules = {{"meta", {.table = "metadata"}}, {"meta-cold", {.keyspace = "Archive"}}}});
  IndexSite& plain = open_site();
  std::vector<std::string> tables;
  for (const std::string index : {"meta-1", "meta-cold-1", "met"}) {
    loop.run(ruled.indexes.create(index));
    loop.run(change(ruled, index, {1}, true));
    loop.run(change(plain, index, {2}, true));
    expect_scans(plain, index, {1, 2});
    tables.push_back(loop.run(plain.indexes.open(index))->home.table());
  }
  EXPECT_THAT(tables, ElementsAre("indexes.metadata", "Archive.index_pairs", "indexes.index_pairs"));
  EXPECT_EQ(shared_node().query(R"(SELECT key FROM "Archive".index_pairs)").size(), 2);
}

TEST_F(Indexes, AnyNumberOfIndexesNeedsNoNewTable) {
  IndexSite& site = open_site();
  const auto tables = [] { return shared_node().query("SELECT table_name FROM system_schema.tables"); };
  const auto before = tables();
  std::vector<std::string> names;
  for (const int i : numbers(0, test::scaled(600, 100'000))) names.push_back("many-" + key_of(i));
  const auto count = static_cast<int>(names.size());
  loop.run_many(count, [&](int i) { return net::ignoring_result(site.indexes.create(names[i])); });
  loop.run_many(count, [&](int i) { return change(site, names[i], {i}, true); });
  EXPECT_EQ(tables(), before);
  expect_scans(site, names.back(), {count - 1});

  loop.run_many(100, [&](int i) { return site.indexes.drop(names[i]); });
  std::vector<std::string> listed;
  PageRequest request{.limit = 77};
  do {
    const auto page = loop.run(site.indexes.list(request));
    std::ranges::copy_if(page.items, std::back_inserter(listed),
                         [](const auto& one) { return one.starts_with("many-"); });
    request.cursor = page.next;
  } while (request.cursor);
  EXPECT_TRUE(std::ranges::equal(listed, std::span(names).subspan(100))) << listed.size();
}

}  // namespace
}  // namespace onehop::store::indexes
