// Three nodes with Cassandra's usual limits. Hints are off, so a node that was down stays behind.
#include <boost/uuid/uuid_io.hpp>

#include "index/support.hpp"

namespace onehop::store::indexes {
namespace {

node::Cluster& cluster() {
  static node::Cluster nodes([] {
    node::Settings settings = net::patient_settings();
    settings["hinted_handoff_enabled"] = "false";
    return node::ClusterOptions{.nodes = node::data_centres({3}), .settings = settings};
  }());
  return nodes;
}

class IndexesOnThreeNodes : public IndexTest {
 protected:
  IndexesOnThreeNodes() : IndexTest(cluster().access()) {}

  void await_nodes(IndexSite& site, int count) {
    loop.until([&] {
      return std::ranges::count_if(site.session.node_statuses("indexes"), [](const net::NodeStatus& node) {
               return node.state < net::NodeState::unresponsive;
             }) == count;
    });
  }
};

TEST_F(IndexesOnThreeNodes, ScansSurviveMassDeletes) {
  survive_mass_deletes(test::scaled(3000, 300'000));
}

TEST_F(IndexesOnThreeNodes, StaleReplicasShowNeitherHalfABatchNorADeletedKey) {
  IndexSite& site = open_site();
  const std::string torn = name + " torn";
  loop.run(site.indexes.create(name));
  loop.run(site.indexes.create(torn));
  const std::string id = to_string(loop.run(site.indexes.open(name))->id);
  const std::string torn_id = to_string(loop.run(site.indexes.open(torn))->id);
  change_all(site, name, numbers(0, 100), true);

  // The last node misses the deletes, and no sweep clears them while it is away.
  cluster()[2].stop();
  await_nodes(site, 2);
  change_all(site, name, numbers(0, 90), false);
  const Instant old_enough = Clock::now() + site.sweeper.horizon();
  const Sweeper::Outcome without_it = loop.run(site.sweeper.sweep(name));
  EXPECT_TRUE(without_it.replica_away);
  EXPECT_EQ(without_it.size.pairs, 10);

  // A batch that reached only the first node. For one that was killed, it would wait in a queue.
  cluster()[1].stop();
  await_nodes(site, 1);
  cluster()[0].query(
      fmt::format("BEGIN UNLOGGED BATCH {0}0x61, 0x000000000131); {0}0x62, 0x000000000131); APPLY BATCH",
                  fmt::format("INSERT INTO indexes.index_pairs (id, key, cell) VALUES ({}, ", torn_id)));
  cluster().start();
  await_nodes(site, 3);

  // Read repair would copy "a" alone to the others, and they would show it once the first node is gone.
  int seen = 0;
  for (int i = 0; i < 200; ++i) seen += loop.run(site.indexes.get(torn, "a")) ? 1 : 0;
  EXPECT_GT(seen, 0);
  expect_scans(site, name, numbers(90, 10));
  loop.pause(old_enough - Clock::now());
  EXPECT_EQ(loop.run(site.sweeper.sweep(name)).cleared, 90);

  cluster()[0].stop();
  await_nodes(site, 2);
  EXPECT_EQ(loop.run(site.indexes.scan(torn, {}, {})).items.size(), 0);
  expect_scans(site, name, numbers(90, 10));
  cluster()[1].kill();
  EXPECT_EQ(cluster()[2].query("SELECT key FROM indexes.index_pairs WHERE id = " + id).size(), 10);
}

}  // namespace
}  // namespace onehop::store::indexes
