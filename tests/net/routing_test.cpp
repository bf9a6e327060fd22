// Routing on a real cluster with virtual nodes and uneven racks.
#include "net/support.hpp"

namespace onehop::net {
namespace {

using std::string;
using Counts = std::map<string, std::int64_t>;  // by node address

constexpr int key_count = 400;

string key(int number) {
  return fmt::format("key{}", number);
}

class Routing : public testing::Test {
 protected:
  static node::Settings settings() {
    node::Settings settings = patient_settings();
    settings["dynamic_snitch"] = "false";  // It may send a read away from a coordinator that has the data.
    return settings;
  }

  std::set<string> replicas_by_nodetool(const string& keyspace, const string& name) const {
    std::set<string> addresses;
    std::istringstream lines(cluster[0].nodetool({"getendpoints", keyspace, "t", name}));
    for (string line; std::getline(lines, line);) {
      if (line.starts_with("127.")) addresses.insert(line);
    }
    return addresses;
  }

  static std::set<string> replicas_by_client(const Session& session, const string& keyspace,
                                             const string& name) {
    const Topology& topology = *session.topology();
    std::set<string> addresses;
    for (const auto index : topology.keyspace(keyspace)->placement->replicas(token_of(name))) {
      addresses.insert(topology.nodes[index]->info().address.host);
    }
    return addresses;
  }

  // Cassandra's own count of the reads of racks.t that each node coordinated, or served as a replica.
  Counts reads(std::string_view role) const {
    Counts counts;
    for (const node::Node& node : cluster) {
      const auto rows = node.query(fmt::format(
          "SELECT count FROM system_views.{}_read_latency WHERE keyspace_name = 'racks' AND table_name = 't'",
          role));
      counts[node.address()] = rows.empty() ? 0 : cql::read_cell<std::int64_t>(rows.front());
    }
    return counts;
  }

  // Reads every key at one replica, and gives the reads that each node coordinated meanwhile.
  Counts read_all(Client& client) const {
    const Query<std::tuple<int>(string)> select{client.session, "SELECT v FROM racks.t WHERE k = ?"};
    Counts counts = reads("coordinator");
    client.run_many(key_count, [&](int number) { return expect_number(select, number); });
    for (const auto& [address, count] : reads("coordinator")) counts[address] = count - counts[address];
    return counts;
  }

  static Task<> expect_number(const Query<std::tuple<int>(string)>& select, int number) {
    const auto row = co_await select(key(number)).first({.consistency = cql::Consistency::local_one});
    EXPECT_EQ(row, std::tuple(number));
  }

  static void await_nodes(Client& client, std::ptrdiff_t count) {
    client.until([&] {
      return std::ranges::count(client.session.node_statuses(""), NodeState::up, &NodeStatus::state) == count;
    });
  }

  node::Cluster cluster{{.nodes = {{"dc1", "a"}, {"dc1", "a"}, {"dc1", "b"}},
                         .tokens_per_node = 16,
                         .settings = settings(),
                         .nodetool = true}};
};

// One test, because a cluster is slow to start.
TEST_F(Routing, FollowsTheRingAsItGrows) {
  SessionOptions options = options_for(cluster.access());
  Client client(options);
  client.connect();
  await_nodes(client, 3);
  const std::map<string, string> keyspaces{{"racks", "'NetworkTopologyStrategy', 'dc1': 2"},
                                           {"crowded", "'NetworkTopologyStrategy', 'dc1': 3"},
                                           {"simple", "'SimpleStrategy', 'replication_factor': 2"}};
  for (const auto& [name, strategy] : keyspaces) {
    client.change_schema(
        fmt::format("CREATE KEYSPACE {} WITH replication = {{'class': {}}}", name, strategy));
    cluster.settle();
    client.change_schema(
        fmt::format("CREATE TABLE {}.t (k text PRIMARY KEY, v int) WITH speculative_retry = 'NONE'", name));
    cluster.settle();
  }
  const Write<string, int> insert{client.session, "INSERT INTO racks.t (k, v) VALUES (?, ?)"};
  client.run_many(key_count, [&](int number) { return insert(key(number), number).run(); });

  const string newcomer = cluster.add_node({"dc1", "a"}).address();
  await_nodes(client, 4);

  for (int number = 0; const auto& [keyspace, strategy] : keyspaces) {
    for (int i = 0; i < 4; ++i) {
      const string name = key(number++);
      EXPECT_EQ(replicas_by_client(client.session, keyspace, name), replicas_by_nodetool(keyspace, name));
    }
  }

  // A read that went to a node without the data would be coordinated by one node and served by another.
  EXPECT_GT(read_all(client).at(newcomer), 0);
  EXPECT_EQ(reads("coordinator"), reads("local"));

  // Alone on its rack, this node has a replica of everything. It is passed over only while it is silent,
  // which on a busy machine may spoil a round.
  options.local_rack = "b";
  Client neighbour(options);
  neighbour.connect();
  await_nodes(neighbour, 4);
  neighbour.until([&] { return read_all(neighbour).at(cluster[2].address()) == key_count; });
  EXPECT_EQ(reads("coordinator"), reads("local"));
}

}  // namespace
}  // namespace onehop::net
