// The blob store and the schema, on a real node.
#include <set>

#include "store/support.hpp"

namespace onehop::store {
namespace {

using std::string;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;

using Schemas = StoreTest;

TEST_F(Schemas, AreCreatedOnceByInstancesThatStartTogether) {
  options.keyspace = "Raced";
  std::vector<Site*> sites;
  for (int i = 0; i < 4; ++i) {
    options.terms.lease += 10ms;
    sites.push_back(&add_site());
  }
  loop.run_many(4, [&](int i) { return sites[i]->open(); });

  const Digest id = put(*sites[0], "shared");
  for (Site* site : sites) {
    EXPECT_EQ(get(*site, id), "shared");
    EXPECT_EQ(site->database.terms(), sites[0]->database.terms());
  }

  // As if the first start had been cut short.
  query("DROP TABLE $.buckets");
  query("UPDATE $.onehop_schema SET version = 0 WHERE part = 0 IF EXISTS");
  Site& later = open_site();
  EXPECT_EQ(get(later, put(later, "later")), "later");

  query("UPDATE $.onehop_schema SET version = 999 WHERE part = 0 IF EXISTS");
  EXPECT_THAT([&] { open_site(); }, fails_as(Failure::misconfigured, "version 999"));
  loop.pause(2500ms);
  EXPECT_THAT([&] { put(later, "too late"); }, fails_as(Failure::newer_schema));
}

TEST_F(Schemas, LeaveOtherPeoplesKeyspacesAlone) {
  for (const string name : {"system_auth", "a\"b", ""}) {
    options.keyspace = name;
    EXPECT_THAT([&] { open_site(); }, fails_as(Failure::misconfigured, "cannot be onehop's keyspace"));
  }
  query("CREATE KEYSPACE taken WITH replication = {{'class': 'SimpleStrategy', 'replication_factor': 1}}");
  query("CREATE TABLE taken.blobs (name text PRIMARY KEY)");
  options.keyspace = "taken";
  EXPECT_THAT([&] { open_site(); }, fails_as(Failure::misconfigured, "'blobs' that is not onehop's"));
}

TEST_F(Schemas, AnUpgradeAdoptsNoTableOfOtherPeoples) {
  options.keyspace = "shared_with_others";
  open_site();
  query("UPDATE $.onehop_schema SET version = 1 WHERE part = 0 IF EXISTS");
  query("DROP TABLE $.checkpoints");
  query("CREATE TABLE $.checkpoints (name text PRIMARY KEY)");
  EXPECT_THAT([&] { open_site(); }, fails_as(Failure::misconfigured, "'checkpoints' that is not onehop's"));
}

using Blobs = StoreTest;

TEST_F(Blobs, ShareChunksAcrossBucketsAndOutliveEachOther) {
  Site& site = open_site();
  const string content = test::random_bytes(3 * chunk_size, 1);
  const Digest id = put(site, content);
  loop.until([&] { return site.session.node_statuses("").front().in_flight == 0; });
  const string first_bucket = std::exchange(bucket, "another");
  put(site, content);
  EXPECT_EQ(site.database.stats.value("chunks_written_total"), 3);
  EXPECT_EQ(site.database.stats.value("chunks_deduplicated_total"), 3);

  loop.run(site.blobs.erase(first_bucket, id));
  EXPECT_EQ(get(site, id), content);
}

TEST_F(Blobs, ComeBackWhereverTheyEndAndHoweverBusyTheThreadIs) {
  Site& site = open_site();
  for (const std::size_t allowance : {0, 2, 256}) {
    site.database.window_allowance = allowance;
    for (const std::size_t chunks : {1, 3, 4, 9}) {
      for (const int odd_bytes : {-1, 0, 1}) {
        const string content = test::random_bytes(chunks * chunk_size + odd_bytes, allowance + chunks);
        EXPECT_TRUE(get(site, put(site, content)) == content) << chunks << " chunks and " << odd_bytes;
        EXPECT_EQ(site.database.window_allowance, allowance);
      }
    }
  }
}

TEST_F(Blobs, TakeNothingFromOtherRequestsWhileTheirClientIsSilent) {
  Site& site = open_site();
  const std::size_t allowance = site.database.window_allowance;
  std::optional<std::size_t> meanwhile;
  const auto nothing = [](std::span<char> /*space*/) -> Task<std::size_t> { co_return 0; };
  const auto read_some = [&](std::span<char> space) {
    meanwhile = site.database.window_allowance;
    return nothing(space);
  };
  loop.run(site.blobs.put(bucket, {read_some}));
  EXPECT_EQ(meanwhile, allowance);
}

TEST_F(Blobs, WriteACondemnedChunkAgainAboveTheMark) {
  Site& site = open_site();
  const string content = test::random_bytes(chunk_size, 2);
  const Digest id = put(site, content);
  const auto mark = (site.session.timestamps().now() + 1h).time_since_epoch().count();
  query("UPDATE $.chunks SET condemned = {} WHERE key = 0x{}", mark, id.hex());
  put(site, content);
  query("DELETE FROM $.chunks USING TIMESTAMP {} WHERE key = 0x{}", mark, id.hex());
  EXPECT_EQ(get(site, id), content);
}

TEST_F(Blobs, WriteAChunkAgainUnlessThisDataCentreHasAcknowledgedIt) {
  Site& site = open_site();
  for (std::uint64_t seed = 20; const string stored_in : {"null", "'elsewhere'"}) {
    const string content = test::random_bytes(chunk_size, ++seed);
    query("UPDATE $.chunks USING TIMESTAMP 1 SET data = 0x00, stored_in = {} WHERE key = 0x{}", stored_in,
          Digest::of(content).hex());
    EXPECT_TRUE(get(site, put(site, content)) == content);
  }
}

TEST_F(Blobs, AreNeverServedDamagedAndAreRepairedByAnotherUpload) {
  options.cache_size = 0;
  Site& site = open_site();
  const Digest small = put(site, "small");
  const Digest large = put(site, test::random_bytes(chunk_size, 3));
  loop.pause(5ms);
  query("UPDATE $.blobs SET data = 0x00112233445566778899 WHERE key = 0x{}", to_hex(blob_key(bucket, small)));
  query("UPDATE $.chunks SET data = 0x00 WHERE key = 0x{}", large.hex());
  EXPECT_THAT([&] { get(site, small); }, fails_as(Failure::damaged, "checksum"));
  EXPECT_THAT([&] { get(site, large); }, fails_as(Failure::damaged, "missing or damaged"));

  EXPECT_EQ(get(site, put(site, "small")), "small");
  EXPECT_TRUE(get(site, put(site, test::random_bytes(chunk_size, 3))));
}

TEST_F(Blobs, StayInvisibleIfTheirLastWriteFails) {
  Site& site = open_site();
  put(site, "prepares the statements");
  proxy.inject(
      {.opcode = cql::Opcode::execute,
       .when = [](const auto& request) { return request.statement.find("blobs SET") != string::npos; },
       .reply = test::forge::overloaded()});
  EXPECT_THROW(put(site, "lost"), net::Error);
  EXPECT_EQ(get(site, Digest::of("lost")), std::nullopt);
  EXPECT_THAT(list(site), ElementsAre(Digest::of("prepares the statements")));
}

TEST_F(Blobs, AreListedInOrderAtEveryPageSizeAsTheBucketDeepens) {
  std::set<Digest> ids;
  Site* site = nullptr;
  for (const int samples : {0, 8, 2048}) {
    site = &open_site();
    std::vector<int> sample(samples);
    std::iota(sample.begin(), sample.end(), 0);
    if (samples > 0)
      query("UPDATE $.buckets SET samples = samples + {{{}}} WHERE name = '{}'", fmt::join(sample, ","),
            bucket);
    // Some go in again at each depth.
    for (int i = 0; i < 30; ++i) ids.insert(put(*site, std::to_string(i < 5 ? i : samples * 100 + i)));
    if (samples == 2048) break;  // A walk at the last depth reads 65,536 partitions.
    for (const std::size_t limit : {1, 7, 30, 1000}) EXPECT_THAT(list(*site, limit), ElementsAreArray(ids));
  }

  const Digest deep = Digest::of("204829");
  Digest before = deep;
  before.bytes[2] = before.bytes[3] = 0;
  EXPECT_EQ(loop.run(site->blobs.list(bucket, {1, before.hex()})).items.at(0).id, deep);
  loop.run(site->blobs.erase(bucket, deep));
  EXPECT_THAT(query("SELECT id FROM $.listing WHERE bucket = '{}' AND prefix = 0x{}", bucket,
                    deep.hex().substr(0, 4)),
              IsEmpty());
}

TEST_F(Blobs, AreListedAfterMoreDeletesThanOneReadMayMeet) {
  Site& site = open_site();
  loop.run_many(4 * tombstone_limit, [&](int i) { return store(site, std::to_string(i)); });
  EXPECT_EQ(list(site, 1000).size(), 4 * tombstone_limit);
  const auto buckets = [&] { return loop.run(site.blobs.list_buckets({})).items; };
  EXPECT_THAT(buckets(), testing::Contains(bucket));

  loop.run(site.blobs.erase_all(bucket));
  EXPECT_THAT(list(site), IsEmpty());
  EXPECT_EQ(get(site, Digest::of("7")), std::nullopt);
  EXPECT_THAT(buckets(), testing::Not(testing::Contains(bucket)));
  const Digest again = put(site, "7");
  EXPECT_THAT(list(site), ElementsAre(again));
}

}  // namespace
}  // namespace onehop::store
