// The real program on clusters that lose nodes.
#include <fmt/chrono.h>

#include "app/server.hpp"

namespace onehop::test {
namespace {

using std::string;
using testing::IsEmpty;
using Clock = std::chrono::steady_clock;

const string blob_fallbacks = R"(regular_reads_total{reason="fallback",table="blobs"})";
const string direct_blob_reads = R"(regular_reads_total{reason="direct",table="blobs"})";

void await_nodes_up(const Server& server, std::int64_t count) {
  await("the server sees the nodes", [&] { return server.metric("cql_node_up") == count; });
}

// Without hints, only reads heal a replica. Without the dynamic snitch, a replica that is asked reads itself.
class ThreeNodes : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    running.emplace(
        node::ClusterOptions{.nodes = node::data_centres({3}),
                             .settings = {{"hinted_handoff_enabled", "false"}, {"dynamic_snitch", "false"}}});
  }
  static void TearDownTestSuite() { running.reset(); }

  Arguments uncached(const string& setting = "log.level=info") const {
    return using_node(cluster.access(), {"--set=cache.size=0", "--set=" + setting});
  }

  static inline std::optional<node::Cluster> running;
  node::Cluster& cluster = *running;
};

TEST_F(ThreeNodes, AStaleReplicaNeverContradictsAnAcknowledgedWriteOrDelete) {
  // They also race to create the schema, through different nodes.
  const Server first(uncached());
  const Server second(using_node(cluster[1].access()));
  const std::array servers{&first.ready(), &second.ready()};

  std::map<string, std::optional<string>> expected;
  for (int i = 0; i < 10; ++i) {
    const string path = first.upload("stale", fmt::format("old {}", i));
    EXPECT_EQ(second.ask("GET " + path).status, 200);
    expected[path] = std::nullopt;
  }

  cluster[2].kill();
  {
    std::vector<std::jthread> deleting;
    for (const auto& blob : expected)
      deleting.emplace_back([&] { EXPECT_EQ(first.ask("DELETE " + blob.first).status, 204); });
  }
  expected[second.upload("stale", "old 0")] = "old 0";
  for (int i = 0; i < 90; ++i) {
    const string content = fmt::format("new {}", i);
    expected[servers[i % 2]->upload("stale", content)] = content;
  }
  cluster.start();
  for (const Server* server : servers) await_nodes_up(*server, 3);

  // The fallbacks of the instance that has no cache.
  const auto read_all = [&] {
    const std::int64_t before = first.metric(blob_fallbacks);
    for (const Server* server : servers) {
      for (const auto& [path, content] : expected) {
        const http::Reply reply = server->ask("GET " + path);
        EXPECT_EQ(reply.status, content ? 200 : 404) << path;
        if (content) EXPECT_EQ(reply.body, *content);
      }
    }
    return first.metric(blob_fallbacks) - before;
  };
  constexpr std::int64_t deleted = 9;  // "Not found" always takes a fallback.
  EXPECT_GT(read_all(), deleted);
  for (int round = 1; round < 5; ++round) read_all();

  await("the deletes have reached every replica, and reads have healed the rest", [&] {
    const std::int64_t direct = first.metric(direct_blob_reads);
    return read_all() + read_all() + read_all() == 3 * deleted && first.metric(direct_blob_reads) == direct;
  });

  const Server regular(uncached("cassandra.optimistic_reads=false"));
  EXPECT_EQ(regular.ready().ask("GET " + blob_path("stale", "new 0")).status, 200);
  EXPECT_EQ(regular.metric("optimistic_reads_total"), 0);
}

TEST_F(ThreeNodes, NoRequestFailsWhileAnyOneNodeIsKilledFrozenOrRestarted) {
  const Server server(uncached());
  Load load(server.ready(), "steady");
  const auto bring_back = [&] {
    load.progress(50);
    cluster.start();
    await_nodes_up(server, 3);
  };
  for (const node::Node& node : cluster) {
    load.progress(50);
    node.kill();
    bring_back();
  }

  cluster[0].freeze();
  std::this_thread::sleep_for(30s);
  load.progress(50);
  cluster[0].thaw();
  bring_back();

  for (const node::Node& node : cluster) {
    node.stop();
    bring_back();
  }
  EXPECT_THAT(load.finish().failures, IsEmpty());
  load.expect_nothing_lost(server);
  EXPECT_GT(server.metric("cql_hedges_won_total"), 0);
}

TEST_F(ThreeNodes, TheServerComesBackWithTheCluster) {
  const Server server(uncached());
  const string path = server.ready().upload("patient", "before");
  cluster.stop();
  EXPECT_EQ(server.ask("GET " + path).status, 503);

  cluster.start();
  const auto cluster_ready = Clock::now();
  await("it serves", [&] { return server.send("POST /v1/blobs/patient", "after").status == 201; });
  fmt::print("Served {} after the cluster was ready.\n",
             ceil<std::chrono::milliseconds>(Clock::now() - cluster_ready));
  EXPECT_EQ(server.ask("GET " + path).body, "before");
}

TEST(TwoDataCentres, OneGoesOnWhenTheOtherIsLost) {
  node::Cluster cluster({.nodes = node::data_centres({3, 3})});
  const Server server(using_node(cluster.access(), {"--set=cache.size=0"}));
  const string path = server.ready().upload("local", "before");
  Load load(server, "local");
  load.progress(50);

  for (const node::Node& node : cluster) {
    if (node.dc() == "dc2") node.kill();
  }
  load.progress(50);
  EXPECT_EQ(server.ask("DELETE " + path).status, 204);
  EXPECT_EQ(server.ask("GET " + path).status, 404);
  EXPECT_THAT(load.finish().failures, IsEmpty());
  load.expect_nothing_lost(server);
  EXPECT_EQ(server.metric(R"(cql_node_requests_total{dc="dc2")"), 0);
}

}  // namespace
}  // namespace onehop::test
