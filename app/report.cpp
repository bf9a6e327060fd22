#include "onehop/app/report.hpp"

#include <boost/json/value.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "onehop/app/built_in.hpp"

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

boost::json::value to_json(const http::RouteStats& route) {
  boost::json::object statuses;
  for (const auto& [status, count] : route.statuses) statuses[std::to_string(status)] = count;
  return {{"method", route.method},
          {"route", route.pattern},
          {"statuses", std::move(statuses)},
          {"latency", boost::json::array(route.latency.counts.begin(), route.latency.counts.end())}};
}

boost::json::value to_json(const JobReport& job) {
  boost::json::object figures;
  for (const auto& [name, family] : job.stats.families()) {
    std::int64_t sum = 0;
    for (const auto& [labels, value] : family.values) sum += value;
    figures[name] = sum;
  }
  const auto& [step, done, total] = job.step;
  return {{"name", job.name},
          {"step", step.empty() ? boost::json::value()
                                : boost::json::object{{"name", step}, {"done", done}, {"total", total}}},
          {"figures", std::move(figures)}};
}

boost::json::value describe_reads(const Report& report) {
  const auto sum = [&report](const std::string& metric, const store::Stats::Labels& wanted = {}) {
    std::int64_t total = 0;
    for (const WorkerReport& worker : report.workers) {
      for (const auto& [labels, value] : worker.store.families().at(metric).values)
        total += std::ranges::includes(labels, wanted) ? value : 0;
    }
    return total;
  };
  return {{"cache", sum("cache_hits_total")},
          {"one_replica", sum("optimistic_reads_total", {{"outcome", "hit"}})},
          {"regular", sum("regular_reads_total")}};
}

}  // namespace

std::vector<http::RouteStats> merge_routes(const Report& report) {
  std::vector<http::RouteStats> routes = report.workers.front().http.routes;
  for (const WorkerReport& worker : std::span(report.workers).subspan(1)) {
    for (auto route = routes.begin(); const http::RouteStats& seen : worker.http.routes) {
      for (const auto& [status, count] : seen.statuses) route->statuses[status] += count;
      route++->latency.add(seen.latency);
    }
  }
  std::erase_if(routes, [](const http::RouteStats& route) { return route.statuses.empty(); });
  return routes;
}

std::vector<net::NodeStatus> merge_nodes(const Report& report) {
  std::vector<net::NodeStatus> nodes;
  for (const WorkerReport& worker : report.workers) {
    for (const net::NodeStatus& seen : worker.nodes) {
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

boost::json::value describe_cluster(const Report& report) {
  struct Count {
    int nodes = 0;
    int up = 0;
  };
  std::map<std::string, Count> counts;
  boost::json::array nodes;
  for (const net::NodeStatus& node : merge_nodes(report)) {
    nodes.push_back(to_json(node));
    ++counts[node.info.dc].nodes;
    counts[node.info.dc].up += node.state < net::NodeState::unresponsive ? 1 : 0;
  }
  boost::json::array data_centres;
  for (const auto& [dc, count] : counts)
    data_centres.push_back({{"name", dc}, {"nodes", count.nodes}, {"up", count.up}});
  return {{"name", report.workers.front().cluster_name},
          {"local_dc", report.workers.front().local_dc},
          {"data_centres", std::move(data_centres)},
          {"nodes", std::move(nodes)}};
}

boost::json::value describe_status(const Report& report, std::string_view keyspace) {
  boost::json::array routes;
  for (const http::RouteStats& route : merge_routes(report)) routes.push_back(to_json(route));
  boost::json::array jobs;
  for (const JobReport& job : report.jobs) jobs.push_back(to_json(job));
  const auto& bounds = LatencyHistogram::upper_bounds;
  return {{"version", version},
          {"keyspace", keyspace},
          {"uptime_ms", milliseconds(report.uptime)},
          {"trouble", report.trouble.empty() ? boost::json::value() : boost::json::value(report.trouble)},
          {"cluster", describe_cluster(report)},
          {"latency_bounds", boost::json::array(bounds.begin(), bounds.end())},
          {"routes", std::move(routes)},
          {"reads", describe_reads(report)},
          {"jobs", std::move(jobs)}};
}

}  // namespace onehop::app
