#include <boost/json/value.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "onehop/app/report.hpp"

namespace onehop::app {
namespace {

double milliseconds(Duration duration) {
  return static_cast<double>(std::chrono::round<std::chrono::microseconds>(duration).count()) / 1000;
}

boost::json::value to_json(const net::NodeStatus& node) {
  return {{"id", to_string(node.info.id)},
          {"address", node.info.address.to_string()},
          {"dc", node.info.dc},
          {"rack", node.info.rack},
          {"version", node.info.version},
          {"state", name(node.state)},
          {"tokens", node.info.tokens.size()},
          {"ownership", node.ownership},
          {"connections", node.connections},
          {"in_flight", node.in_flight},
          {"requests", node.requests},
          {"latency_ms",
           {{"read", milliseconds(node.read_latency)}, {"write", milliseconds(node.write_latency)}}}};
}

}  // namespace

std::vector<net::NodeStatus> merge_nodes(std::span<const Report> reports) {
  std::vector<net::NodeStatus> nodes;
  for (const Report& report : reports) {
    for (const net::NodeStatus& seen : report.nodes) {
      const auto node =
          std::ranges::find(nodes, seen.info.id, [](const auto& known) { return known.info.id; });
      if (node == nodes.end()) {
        nodes.push_back(seen);
        continue;
      }
      node->state = std::max(node->state, seen.state);
      node->read_latency = std::max(node->read_latency, seen.read_latency);
      node->write_latency = std::max(node->write_latency, seen.write_latency);
      node->connections += seen.connections;
      node->connections_opened += seen.connections_opened;
      node->in_flight += seen.in_flight;
      node->orphans += seen.orphans;
      node->requests += seen.requests;
    }
  }
  std::ranges::sort(nodes, std::less(), [](const net::NodeStatus& node) {
    return std::tie(node.info.dc, node.info.rack, node.info.address.host);
  });
  return nodes;
}

boost::json::value describe_cluster(std::span<const Report> reports) {
  struct Count {
    int nodes = 0;
    int up = 0;
  };
  std::map<std::string, Count> counts;
  boost::json::array nodes;
  for (const net::NodeStatus& node : merge_nodes(reports)) {
    nodes.push_back(to_json(node));
    ++counts[node.info.dc].nodes;
    counts[node.info.dc].up += node.state < net::NodeState::unresponsive ? 1 : 0;
  }
  boost::json::array data_centres;
  for (const auto& [dc, count] : counts)
    data_centres.push_back({{"name", dc}, {"nodes", count.nodes}, {"up", count.up}});
  return {{"name", reports.front().cluster_name},
          {"local_dc", reports.front().local_dc},
          {"data_centres", std::move(data_centres)},
          {"nodes", std::move(nodes)}};
}

}  // namespace onehop::app
