#pragma once

#include <span>
#include <string>
#include <vector>

#include <boost/json/fwd.hpp>

#include "onehop/http/stats.hpp"
#include "onehop/net/stats.hpp"
#include "onehop/store/job.hpp"

namespace onehop::app {

struct WorkerReport {
  std::string trouble;
  std::string cluster_name;
  std::string local_dc;
  std::vector<net::NodeStatus> nodes;
  http::Stats http;
  net::Stats cql;
  store::Stats store;
  std::size_t cache_bytes = 0;
};

struct JobReport {
  std::string name;
  store::Progress::Step step;  // without a name, unless the job is in the middle of long work
  store::Stats stats;
};

// The process at one moment. Threads count in plain variables of their own, and are added up only when
// somebody asks.
struct Report {
  std::string trouble{};  // why it cannot serve; empty if it can
  Duration uptime{};
  std::size_t log_lines_dropped = 0;
  std::vector<WorkerReport> workers{};
  std::vector<JobReport> jobs{};
};

// The replies to GET /v1/cluster and GET /v1/status.
boost::json::value describe_cluster(const Report& report);
boost::json::value describe_status(const Report& report, std::string_view keyspace);

// The reply to GET /metrics, in Prometheus's text format.
std::string render_metrics(const Report& report);

// The nodes as all workers together see them: the counts added, and the worst state and latency.
std::vector<net::NodeStatus> merge_nodes(const Report& report);

// The routes that have had a request, added up over the workers.
std::vector<http::RouteStats> merge_routes(const Report& report);

}  // namespace onehop::app
