#pragma once

#include <span>
#include <string>
#include <vector>

#include <boost/json/fwd.hpp>

#include "onehop/http/stats.hpp"
#include "onehop/net/stats.hpp"
#include "onehop/store/stats.hpp"

namespace onehop::app {

// One worker's state at one moment. Threads count in plain variables of their own, and are added up only when
// somebody asks.
struct Report {
  std::string trouble;  // why it cannot serve; empty if it can
  std::string cluster_name;
  std::string local_dc;
  std::vector<net::NodeStatus> nodes;
  http::Stats http;
  net::Stats cql;
  store::Stats store;
  std::size_t cache_bytes = 0;
  std::vector<store::Stats> jobs{};  // in the first worker's report
};

// The reply to GET /v1/cluster.
boost::json::value describe_cluster(std::span<const Report> reports);

// The reply to GET /metrics, in Prometheus's text format.
std::string render_metrics(std::span<const Report> reports);

// The nodes as all workers together see them: the counts added, and the worst state and latency.
std::vector<net::NodeStatus> merge_nodes(std::span<const Report> reports);

}  // namespace onehop::app
