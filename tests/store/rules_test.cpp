// The read rule and the write rule, on a real node behind a proxy that injects faults.
#include <set>

#include "store/support.hpp"

namespace onehop::store {
namespace {

using cql::Consistency;
using std::string;
using test::SeenRequest;
using testing::Each;
using testing::ElementsAre;
namespace forge = test::forge;

bool reads_content(const SeenRequest& request) {
  return request.statement.starts_with("SELECT key, data");
}

class Rules : public StoreTest {
 protected:
  // The levels of the reads of content since the last call.
  std::vector<Consistency> levels() {
    std::vector<Consistency> seen;
    for (const SeenRequest& request : proxy.requests(cql::Opcode::execute)) {
      if (reads_content(request)) seen.push_back(request.consistency.value());
    }
    proxy.forget_requests();
    return seen;
  }

  // With a lease that no pause of a busy machine outlasts.
  Site& open_uncached() {
    options.cache_size = 0;
    Site& site = open_site();
    loop.run(site.housekeeper.stop());
    site.instance.deletes.renew(Instant::max());
    return site;
  }

  Task<> expect_content(Site& site, string content, bool present) const {
    const std::optional<string> found = co_await fetch(site, Digest::of(content));
    EXPECT_EQ(found, present ? std::optional(content) : std::nullopt);
  }
};

TEST_F(Rules, ASmallBlobCostsOneReadAndOnlyTheRegularLevelSaysNotFound) {
  Site& site = open_uncached();
  EXPECT_EQ(get(site, put(site, "small")), "small");
  EXPECT_THAT(levels(), ElementsAre(Consistency::local_one));
  EXPECT_EQ(get(site, Digest::of("absent")), std::nullopt);
  EXPECT_THAT(levels(), ElementsAre(Consistency::local_one, Consistency::local_quorum));
}

TEST_F(Rules, EachChunkFallsBackByItself) {
  Site& site = open_uncached();
  const string content = test::random_bytes(5 * chunk_size, 4);
  const Digest id = put(site, content);
  proxy.inject(
      {.opcode = cql::Opcode::execute,
       .when =
           [](auto& seen) { return reads_content(seen) && seen.statement.find("chunks") != string::npos; },
       .reply = forge::server_error()});
  EXPECT_EQ(get(site, id), content);
  const Stats& stats = site.database.stats;
  EXPECT_EQ(stats.value("optimistic_reads_total", {{"table", "chunks"}, {"outcome", "hit"}}), 4);
  EXPECT_EQ(stats.value("optimistic_reads_total", {{"table", "chunks"}, {"outcome", "error"}}), 1);
  EXPECT_EQ(stats.value("regular_reads_total", {{"table", "chunks"}, {"reason", "fallback"}}), 1);
}

TEST_F(Rules, AFailedReadIsNeverTakenForAbsence) {
  Site& site = open_uncached();
  const Digest id = put(site, "there");
  proxy.inject(
      {.opcode = cql::Opcode::execute, .when = reads_content, .times = 99, .reply = forge::unavailable()});
  EXPECT_THROW(get(site, id), net::Error);
}

TEST_F(Rules, ReadsThatWaitTogetherShareRequestsAndKeepTheirOwnAnswers) {
  Site& site = open_uncached();
  loop.run_many(90, [&](int i) { return store(site, std::to_string(i)); });
  loop.run_many(100, [&](int i) { return expect_content(site, std::to_string(i), i < 90); });
  const auto seen = levels();
  EXPECT_LE(std::ranges::count(seen, Consistency::local_one), 10);
  EXPECT_EQ(std::ranges::count(seen, Consistency::local_quorum), 10);
}

TEST_F(Rules, NoReadIsMadeAtOneIfThatIsTurnedOff) {
  options.optimistic_reads = false;
  Site& site = open_uncached();
  const string content = test::random_bytes(2 * chunk_size, 5);
  EXPECT_EQ(get(site, put(site, content)), content);
  EXPECT_THAT(levels(), testing::AllOf(testing::SizeIs(3), Each(Consistency::local_quorum)));
}

TEST_F(Rules, AnInstanceWithoutNewsOfDeletesTrustsNeitherItsCacheNorOneReplica) {
  Site& deaf = open_site();
  Site& other = open_site();
  const Digest id = put(other, "doomed");
  loop.until([&] {
    return get(deaf, id) && deaf.database.stats.value("cache_hits_total", {{"table", "blobs"}}) > 0;
  });
  loop.run(deaf.housekeeper.stop());

  loop.run(other.blobs.erase(bucket, id));
  levels();
  EXPECT_EQ(get(deaf, id), std::nullopt);
  EXPECT_THAT(levels(), ElementsAre(Consistency::local_quorum));
}

TEST_F(Rules, ADeleteThatMissedAReplicaKeepsReadsRegularUntilItHasBeenRepeated) {
  Site& site = open_site();
  Site& other = open_site();
  const Digest id = put(site, "doomed");
  const auto at_all = [](const SeenRequest& request) { return request.consistency == Consistency::all; };
  proxy.inject({.opcode = cql::Opcode::execute, .when = at_all, .times = 999, .reply = forge::unavailable()});
  loop.run(site.blobs.erase(bucket, id));
  EXPECT_EQ(site.database.stats.value("deletes_deferred_total"), 1);
  EXPECT_EQ(get(other, id), std::nullopt);
  EXPECT_THAT(levels(), ElementsAre(Consistency::local_quorum));

  // The repeated delete keeps its timestamp, and so spares this.
  put(other, "doomed");
  proxy.clear_faults();
  const auto slot = DeleteView::slot_of(net::token_of(blob_key(bucket, id)));
  loop.until([&] { return other.instance.deletes.replicas_agree(slot, Clock::now()); });
  EXPECT_THAT(query("SELECT key FROM $.pending_deletes"), testing::IsEmpty());
  EXPECT_EQ(get(other, id), "doomed");
}

TEST_F(Rules, AnInstanceWhoseClockIsOffRefusesWritesAndStillReads) {
  const Digest id = put(open_site(), "there");
  for (const auto& [error, words] : {std::pair(5s, "ahead of"), {-5s, "behind"}}) {
    Site& site = open_site(error);
    EXPECT_THAT([&] { put(site, "new"); }, fails_as(Failure::clock_skew, words));
    EXPECT_THAT([&] { loop.run(site.blobs.erase(bucket, id)); }, fails_as(Failure::clock_skew));
    EXPECT_EQ(get(site, id), "there");
  }
}

TEST_F(Rules, WritesGoOnOnceAClockThatJumpedIsSetRight) {
  Site& site = open_site();
  clock_jump = 1h;
  EXPECT_THAT([&] { put(site, "refused"); }, fails_as(Failure::clock_skew));
  clock_jump = {};
  EXPECT_EQ(get(site, put(site, "accepted")), "accepted");
}

TEST_F(Rules, ADeleteThatFailsAtAnyStepSwallowsNoLaterUpload) {
  Site& site = open_site();
  for (const string step : {"DELETE FROM \"stores\".blobs", "SET noticed", ""}) {
    const Digest id = put(site, "wanted");
    proxy.inject({.opcode = step.empty() ? cql::Opcode::batch : cql::Opcode::execute,
                  .when = [step](auto& seen) { return seen.statement.find(step) != string::npos; },
                  .times = 99,
                  .forward = true,
                  .reply = forge::overloaded()});
    EXPECT_THROW(loop.run(site.blobs.erase(bucket, id)), net::Error);
    proxy.clear_faults();
    EXPECT_EQ(get(site, put(site, "wanted")), "wanted");
    EXPECT_THAT(list(site), ElementsAre(id));
  }
}

TEST_F(Rules, InstancesWithSkewedClocksAgreeWithAModel) {
  const std::array sites{&open_site(30ms), &open_site(-30ms), &open_site()};
  std::mt19937 random(1);
  std::set<Digest> model;
  for (int step = 0; step < 600; ++step) {
    Site& site = *sites[random() % sites.size()];
    const std::size_t number = random() % 4;
    const string content = test::random_bytes(number * number * 40'000, number);
    const Digest id = Digest::of(content);
    const auto choice = random() % 100;
    if (choice < 15) {
      model.insert(put(site, content));
    } else if (choice < 22) {
      loop.run(site.blobs.erase(bucket, id));
      model.erase(id);
    } else if (choice < 23) {
      loop.run(site.blobs.erase_all(bucket));
      model.clear();
    } else if (choice < 30) {
      ASSERT_THAT(list(site, 3), testing::ElementsAreArray(model)) << "step " << step;
    } else {
      ASSERT_TRUE(get(site, id) == (model.contains(id) ? std::optional(content) : std::nullopt))
          << "step " << step;
    }
  }
  EXPECT_GT(sites[0]->database.stats.value("cache_hits_total", {{"table", "blobs"}}), 0);
}

}  // namespace
}  // namespace onehop::store
