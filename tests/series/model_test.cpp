#include "series/model.hpp"

#include <random>

#include "onehop/store/series/sealer.hpp"
#include "onehop/store/series/series_store.hpp"
#include "store/support.hpp"

namespace onehop::store::series {
namespace {

Selector selector_for(std::size_t number) {
  return {{name_label, Matcher::Test::equal, "model"}, {"n", Matcher::Test::equal, std::to_string(number)}};
}

Points run_of(Time count, double value) {
  Points points;
  for (Time i = 0; i < count; ++i) points.push_back({i * 60'000, value + static_cast<double>(i)});
  return points;
}

// Two instances whose clocks disagree, and two sealers behind a proxy of their own.
class SeriesModel : public StoreTest {
 protected:
  static constexpr Duration clock_error = 10ms;

  SeriesModel() {
    options.keyspace = "series_model";
    for (const Duration error : {clock_error, -clock_error})
      stores.emplace_back(open_site(error).database, SeriesOptions());
    sealers.emplace_back(open_site().database, SeriesOptions());
    cassandra.contact_points = {{"127.0.0.1", faulty.endpoint().port()}};
    for (const Duration error : {clock_error, -clock_error})
      sealers.emplace_back(open_site(error).database, SeriesOptions());
  }

  // Whatever a test has done, deleting its series leaves no block, and nothing in the log.
  void TearDown() override {
    faulty.clear_faults();
    seal_all();
    for (const auto& [number, model] : models) check(number, all_time);
    EXPECT_EQ(
        query("SELECT key FROM $.series_blocks").size() +
            query("SELECT series FROM $.series_segments WHERE until = {} ALLOW FILTERING", Segment::tail_end)
                .size(),
        query("SELECT series FROM $.series_segments").size());

    repeat([&] { loop.run(stores[0].erase(loop.run(stores[0].find({})))); });
    seal_all();
    for (const char* table : {"blocks", "segments", "rollups", "index", "log", "epochs", "doubts"})
      EXPECT_EQ(series::number(query("SELECT count(*) FROM $.series_{}", table).at(0)), 0) << table;
    StoreTest::TearDown();
  }

  // As a client would, for on a busy machine an append can miss these tests' short time limit.
  static void repeat(const std::function<void()>& request) {
    for (;;) {
      try {
        return request();
      } catch (const Error& error) {
        if (error.kind() != Failure::timeout) throw;
      }
    }
  }

  void write(std::size_t number, const Points& points) {
    if (const std::size_t chosen = random() % 2; std::exchange(writer_, chosen) != chosen)
      loop.pause(2 * clock_error);
    const std::string text = std::to_string(number);
    Label label{"n", text};
    Batch batch = stores[writer_].new_batch();
    batch.add("model", {&label, 1}, points);
    repeat([&] { loop.run(stores[writer_].write(batch)); });
    models[number].write(points);
  }

  Points some_points() {
    Points points(std::array{1, 5, 40, 1500, 6000}[random() % 5]);
    const Time step = std::array<Time, 3>{1000, 60'000, 900'000}[random() % 3];
    Time time = static_cast<Time>(random() % 2000) * 900'000 - 10 * day;
    for (Point& point : points) {
      point = {time += step,
               random() % 99 == 0 ? stale_marker : static_cast<double>(random() % 20'000) / 100 - 50};
    }
    if (random() % 4 == 0) std::ranges::shuffle(points, random);
    return points;
  }

  void check(std::size_t number, Range range) {
    SeriesStore& store = stores[random() % 2];
    const Model& model = models[number];
    const std::vector<Series> found = loop.run(store.find(selector_for(number)));
    ASSERT_EQ(found.size(), model.empty() ? 0 : 1);
    if (model.empty()) return;
    ASSERT_EQ(loop.run(store.read(found, range, {})).traces.at(0).points, model.points(range));
    for (const Tier& tier : tiers)
      ASSERT_EQ(loop.run(store.read(found, range, tier)).traces.at(0).rollups,
                model.rollups(tier.width, range));
  }

  void seal_all() {
    Progress progress;
    loop.run(sealers[0].catch_up(progress));
  }

  // Seals over and over, and carries on after each failure as a restarted process would.
  Task<> keep_sealing(Sealer& sealer, std::vector<Shard> shards) {
    for (std::size_t turn = 0; sealing; ++turn) {
      try {
        co_await sealer.seal(shards[turn % shards.size()]);
      } catch (const net::Error&) {
        ++crashes;
      } catch (const ClaimLost&) {
        // The other one has taken over.
      } catch (const MissingBlock&) {
        // And has gone on before this one noticed.
      }
      co_await async::sleep_for(40ms);
    }
  }

  Shard shard_of(std::size_t number) {
    return loop.run(stores[0].find(selector_for(number))).at(0).id.shard();
  }

  std::mt19937_64 random{testing::GTEST_FLAG(random_seed) + 1U};
  test::FaultProxy faulty{{asio::ip::make_address(shared_node().address()), shared_node().port()}};
  std::deque<SeriesStore> stores;
  std::deque<Sealer> sealers;
  std::map<std::size_t, Model> models;
  bool sealing = true;
  int crashes = 0;

 private:
  std::size_t writer_ = 0;
};

// A write of a sealer fails, before or after the node has applied it. One in `rarity` does.
test::Fault crash(cql::Opcode opcode, bool applied, unsigned rarity, std::uint64_t seed) {
  const auto when = [=, random = std::mt19937_64(seed)](const test::SeenRequest& request) mutable {
    return !request.statement.starts_with("SELECT") &&
           request.statement.find("delete_slots") == std::string::npos && random() % rarity == 0;
  };
  return {opcode, when, 1'000'000, applied, test::forge::error(cql::ErrorCode::invalid)};
}

TEST_F(SeriesModel, WritesOverwritesDeletesSealsAndCrashes) {
  constexpr std::size_t series = 3;
  const char* given = std::getenv("ONEHOP_TEST_SERIES_STEPS");  // NOLINT(concurrency-mt-unsafe)
  std::vector<Shard> shards;
  for (std::size_t number = 0; number < series; ++number) {
    write(number, some_points());
    shards.push_back(shard_of(number));
  }
  for (const bool applied : {false, true}) {
    faulty.inject(crash(cql::Opcode::batch, applied, 8, random()));
    faulty.inject(crash(cql::Opcode::execute, applied, 50, random()));
  }

  std::array running{loop.start(keep_sealing(sealers[1], shards)),
                     loop.start(keep_sealing(sealers[2], shards))};
  for (int step = 0; (step < (given != nullptr ? std::stoi(given) : 100) || crashes < 5) && !HasFailure();
       ++step) {
    const std::size_t number = random() % series;
    if (random() % 30 == 0) {
      SeriesStore& store = stores[random() % 2];
      const std::vector<Series> found = loop.run(store.find(selector_for(number)));
      repeat([&] { loop.run(store.erase(found)); });
      models[number].clear();
    } else {
      write(number, some_points());
    }
    const Time from = static_cast<Time>(random() % (40 * day)) - 12 * day;
    check(number,
          random() % 4 == 0 ? all_time : Range{from, from + 1 + static_cast<Time>(random() % (3 * day))});
  }
  sealing = false;
  for (auto& one : running) loop.finish(one);
  std::cout << crashes << " seals crashed\n";
}

TEST_F(SeriesModel, ASealerThatWakesUpLateUndoesNothing) {
  write(0, run_of(9000, 1));
  const Shard shard = shard_of(0);

  // Its blocks are written, and the batch that names them is kept back.
  faulty.inject({.opcode = cql::Opcode::batch, .reply = test::forge::error(cql::ErrorCode::invalid)});
  auto stalled = loop.start(keep_sealing(sealers[1], {shard}));
  loop.until([&] { return crashes > 0; });
  sealing = false;
  loop.finish(stalled);
  const std::string stamp = query("SELECT stamp FROM $.series_shards WHERE shard = {}", shard).at(0);

  write(0, run_of(5000, 2));
  write(0, {{-day, 3}});
  seal_all();

  // The late batch, as it would have arrived: it splits the series elsewhere than its successor did.
  const SeriesId id = loop.run(stores[0].find(selector_for(0))).at(0).id;
  const Points old = run_of(9000, 1);
  const net::WriteTime time{net::WriteTime::duration(number(stamp))};
  const Archive archive(stores[0].database());
  net::Batch late(cql::BatchType::unlogged);
  late.add(archive.put(id, Segment::of(id, old[2999].time, std::span(old).first(2999), time)));
  late.add(archive.put(id, Segment::of(id, Segment::tail_end, std::span(old).last(1), time)));
  late.add(archive.put(id, tiers[0], Rollup::of(roll_up(old)[0][0]), 0, time));
  loop.run(std::move(late).run({.timestamp = time}));
  check(0, all_time);
}

TEST_F(SeriesModel, AfterADeletionASeriesIsIndexedOnceMoreAndNoMore) {
  const auto registered = [&] {
    return stores[0].database().stats.value("series_registered_total") +
           stores[1].database().stats.value("series_registered_total");
  };
  const auto write_often = [&] {
    for (int i = 0; i < 20; ++i) write(0, {{i, 1}});
  };
  write_often();
  repeat([&] { loop.run(stores[0].erase(loop.run(stores[0].find(selector_for(0))))); });
  models[0].clear();
  check(0, all_time);

  const std::int64_t before = registered();
  write_often();
  EXPECT_THAT(registered() - before, testing::AnyOf(1, 2)) << "once by each instance that wrote";
}

TEST_F(SeriesModel, AQueryLoadsNoMoreThanItMayAnswer) {
  for (std::size_t number = 0; number < 8; ++number) write(number, run_of(3000, 1));
  seal_all();
  Database& database = stores[0].database();
  SeriesStore& modest = stores.emplace_back(database, SeriesOptions{.max_query_points = 5000});
  const auto block_reads = [&] {
    std::int64_t reads = 0;
    for (const char* counter : {"optimistic_reads_total", "regular_reads_total"}) {
      for (const auto& [labels, count] : database.stats.families().at(counter).values) reads += count;
    }
    return reads;
  };
  const std::vector<Series> found = loop.run(modest.find({}));
  ASSERT_EQ(found.size(), 8);

  const std::int64_t before = block_reads();
  EXPECT_THAT([&] { loop.run(modest.read(found, all_time, {})); }, fails_as(Failure::too_broad));
  // The first series has one block, which may take a second attempt.
  EXPECT_THAT(block_reads() - before, testing::AnyOf(1, 2));
}

TEST_F(SeriesModel, AnAppendThatIsAcknowledgedLateIsMadeAgain) {
  write(0, {{1, 1}});
  Batch batch = stores[0].new_batch();
  Label label{"n", "0"};
  batch.add("model", {&label, 1}, Points{{2, 2}});
  const auto repeats = [&] { return stores[0].database().stats.value("series_appends_repeated_total"); };
  const std::int64_t before = repeats();

  // Only the first attempt is slow. The request is sent, and then nothing runs.
  auto writing = loop.start(stores[0].write(batch));
  proxy.forget_requests();
  proxy.delay_replies(100ms);
  loop.until([&] {
    return std::ranges::any_of(proxy.requests(), [](const test::SeenRequest& request) {
      return request.statement.find("series_log SET") != std::string::npos;
    });
  });
  std::this_thread::sleep_for(4 * options.terms.lease);
  proxy.delay_replies(0ms);
  loop.finish(writing);
  models[0].write({{2, 2}});
  EXPECT_GT(repeats(), before);
}

}  // namespace
}  // namespace onehop::store::series
