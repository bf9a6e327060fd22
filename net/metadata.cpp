#include "onehop/net/metadata.hpp"

#include <boost/lexical_cast.hpp>

#include "onehop/net/local_query.hpp"

namespace onehop::net {
namespace {

constexpr Duration patient = std::chrono::seconds(5);
constexpr Duration brief = std::chrono::seconds(1);

using Text = std::optional<std::string>;

// Any column may be null while gossip is still filling the row in.
struct NodeRow {
  std::optional<cql::Uuid> id;
  Text dc;
  Text rack;
  Text version;
  std::vector<std::string> tokens;
  std::optional<cql::Inet> gossip_address;
  std::optional<cql::Inet> client_address;
};

constexpr std::string_view local_node = R"(
  SELECT host_id, data_center, rack, release_version, tokens, broadcast_address, rpc_address
  FROM system.local WHERE key = 'local')";
constexpr std::string_view peers = R"(
  SELECT host_id, data_center, rack, release_version, tokens, peer, native_address
  FROM system.peers_v2)";
constexpr std::string_view peer_ports = "SELECT host_id, native_port FROM system.peers_v2";
constexpr std::string_view peers_before_4_0 = R"(
  SELECT host_id, data_center, rack, release_version, tokens, peer, rpc_address
  FROM system.peers)";

std::optional<NodeInfo> to_node(const NodeRow& row, std::uint16_t port) {
  if (!row.id || !row.dc || !row.rack || !row.gossip_address || !row.client_address) return std::nullopt;
  const std::string& host = row.client_address->address;
  const bool wildcard = host == "0.0.0.0" || host == "::";
  NodeInfo node{*row.id,
                {wildcard ? row.gossip_address->address : host, port},
                *row.dc,
                *row.rack,
                row.version.value_or("")};
  for (const std::string& token : row.tokens) node.tokens.push_back(boost::lexical_cast<Token>(token));
  return node;
}

template <class Row>
Task<Row> own_row(Connection& connection, std::string_view text, Duration timeout) {
  std::vector<Row> rows = co_await local_query<Row>(connection, text, timeout);
  if (rows.empty()) throw Error(Failure::unavailable, "the node does not know itself yet");
  co_return std::move(rows.front());
}

Task<std::vector<NodeInfo>> read_peers(Connection& connection) {
  using PortRow = std::tuple<std::optional<cql::Uuid>, std::optional<std::int32_t>>;
  std::map<cql::Uuid, std::uint16_t> ports;
  std::string_view query = peers;
  try {
    for (const auto& [id, port] : co_await local_query<PortRow>(connection, peer_ports, patient)) {
      if (id && port) ports[*id] = static_cast<std::uint16_t>(*port);
    }
  } catch (const Error& error) {
    if (error.code() != cql::ErrorCode::invalid) throw;
    query = peers_before_4_0;  // when all nodes had to use the same port
  }

  std::vector<NodeInfo> nodes;
  for (const NodeRow& row : co_await local_query<NodeRow>(connection, query, patient)) {
    std::optional<NodeInfo> node = to_node(row, connection.peer().port);
    if (!node || node->tokens.empty()) continue;
    if (ports.contains(node->id)) node->address.port = ports[node->id];
    nodes.push_back(std::move(*node));
  }
  co_return nodes;
}

}  // namespace

Task<Metadata> read_metadata(std::shared_ptr<Connection> connection) {
  Metadata metadata;
  std::string partitioner;
  std::tie(metadata.cluster_name, partitioner) = co_await own_row<std::tuple<std::string, std::string>>(
      *connection, "SELECT cluster_name, partitioner FROM system.local WHERE key = 'local'", patient);
  if (!partitioner.ends_with(".Murmur3Partitioner")) {
    throw Error(Failure::misconfigured,
                fmt::format("cluster '{}' uses {}: connect to one that uses Murmur3Partitioner",
                            metadata.cluster_name, partitioner));
  }

  const Address dialled = connection->peer();
  std::optional<NodeInfo> own =
      to_node(co_await own_row<NodeRow>(*connection, local_node, patient), dialled.port);
  if (!own) throw Error(Failure::unavailable, "the node does not know itself yet");
  own->address = dialled;  // Which is known to work, unlike what the node believes.
  metadata.own_dc = own->dc;
  metadata.nodes = co_await read_peers(*connection);
  std::erase_if(metadata.nodes, [&](const NodeInfo& peer) { return peer.id == own->id; });
  metadata.nodes.push_back(*own);
  std::ranges::sort(metadata.nodes, std::less(), &NodeInfo::id);

  for (auto& [name, replication] : co_await local_query<std::tuple<std::string, Replication>>(
           *connection, "SELECT keyspace_name, replication FROM system_schema.keyspaces", patient)) {
    metadata.keyspaces.emplace(std::move(name), std::move(replication));
  }
  co_return metadata;
}

Task<cql::Uuid> read_schema_version(std::shared_ptr<Connection> connection) {
  co_return std::get<0>(co_await own_row<std::tuple<cql::Uuid>>(
      *connection, "SELECT schema_version FROM system.local WHERE key = 'local'", brief));
}

Task<cql::Timestamp> read_clock(std::shared_ptr<Connection> connection) {
  co_return std::get<0>(co_await own_row<std::tuple<cql::Timestamp>>(
      *connection, "SELECT toTimestamp(now()) FROM system.local WHERE key = 'local'", brief));
}

}  // namespace onehop::net
