#include <fmt/core.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "onehop/app/report.hpp"

namespace onehop::app {
namespace {

// A registry that lasts for one scrape. Adding to the same name and labels again sums over the workers.
class Scrape {
 public:
  void counter(const std::string& name, const std::string& help, std::uint64_t value,
               const prometheus::Labels& labels = {}) {
    family(prometheus::BuildCounter(), name, help).Add(labels).Increment(static_cast<double>(value));
  }

  void gauge(const std::string& name, const std::string& help, std::uint64_t value,
             const prometheus::Labels& labels = {}) {
    family(prometheus::BuildGauge(), name, help).Add(labels).Increment(static_cast<double>(value));
  }

  void histogram(const std::string& name, const std::string& help, const LatencyHistogram& latency,
                 const prometheus::Labels& labels = {}) {
    const auto& bounds = LatencyHistogram::upper_bounds;
    family(prometheus::BuildHistogram(), name, help)
        .Add(labels, std::vector(bounds.begin(), bounds.end()))
        .ObserveMultiple({latency.counts.begin(), latency.counts.end()}, latency.total_seconds);
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  template <class Metric>
  prometheus::Family<Metric>& family(prometheus::detail::Builder<Metric> builder, const std::string& name,
                                     const std::string& help) {
    return builder.Name("onehop_" + name).Help(help).Register(registry_);
  }

  prometheus::Registry registry_;
};

void add(Scrape& scrape, const http::Stats& stats) {
  for (std::size_t kind = 2; kind < stats.replies.size(); ++kind) {
    scrape.counter("http_replies_total", "Replies sent whole.", stats.replies[kind],
                   {{"status", fmt::format("{}xx", kind)}});
  }
  scrape.counter("http_broken_total", "Requests that ended without a whole reply.", stats.broken);
  scrape.counter("http_shed_total", "Requests refused because of overload.", stats.shed);
  scrape.gauge("http_requests_in_progress", "Requests being handled.", stats.in_progress);
  scrape.gauge("http_connections", "Open client connections.", stats.connections);
}

void add(Scrape& scrape, const http::RouteStats& route) {
  prometheus::Labels labels{{"method", route.method}, {"route", route.pattern}};
  scrape.histogram("http_request_duration_seconds", "Time from a request's first bytes to its reply's last.",
                   route.latency, labels);
  for (const auto& [status, count] : route.statuses) {
    labels["status"] = std::to_string(status);
    scrape.counter("http_requests_total", "Requests that have ended. 499 is a client that left.", count,
                   labels);
  }
}

void add(Scrape& scrape, const net::Stats& stats) {
  scrape.counter("cql_requests_total", "Requests to Cassandra, without their retries and hedges.",
                 stats.requests);
  scrape.counter("cql_failures_total", "Requests to Cassandra that failed in the end.", stats.failures);
  scrape.counter("cql_retries_total", "Attempts made after another had failed.", stats.retries);
  scrape.counter("cql_hedges_total", "Attempts made beside a slow one.", stats.hedges);
  scrape.counter("cql_hedges_won_total", "Hedges that answered first.", stats.hedges_won);
  scrape.counter("cql_unprepared_total", "Attempts that found their statement forgotten.",
                 stats.prepared_again);
  scrape.histogram("cql_request_duration_seconds", "Time of requests to Cassandra, with retries.",
                   stats.latency);
}

void add(Scrape& scrape, const net::NodeStatus& node) {
  const prometheus::Labels labels{{"node", node.info.address.to_string()}, {"dc", node.info.dc}};
  scrape.gauge("cql_node_up", "Whether the node is connected and answers.",
               node.state < net::NodeState::unresponsive, labels);
  scrape.gauge("cql_pool_connections", "Open connections to the node.", node.connections, labels);
  scrape.gauge("cql_pool_in_flight", "Requests that await the node's reply.", node.in_flight, labels);
  scrape.gauge("cql_pool_orphans", "Unanswered requests that were given up on.", node.orphans, labels);
  scrape.counter("cql_pool_connects_total", "Connections opened to the node.", node.connections_opened,
                 labels);
  scrape.counter("cql_node_requests_total", "Attempts sent to the node.", node.requests, labels);
}

void add(Scrape& scrape, const store::Stats& stats) {
  for (const auto& [name, family] : stats.families()) {
    const auto add_value = family.kind == store::Stats::Kind::counter ? &Scrape::counter : &Scrape::gauge;
    for (const auto& [labels, value] : family.values) (scrape.*add_value)(name, family.help, value, labels);
  }
}

}  // namespace

std::string render_metrics(const Report& report) {
  Scrape scrape;
  for (const WorkerReport& worker : report.workers) {
    add(scrape, worker.http);
    add(scrape, worker.cql);
    add(scrape, worker.store);
    scrape.gauge("cache_bytes", "Memory that the cache holds.", worker.cache_bytes);
  }
  for (const JobReport& job : report.jobs) add(scrape, job.stats);
  for (const http::RouteStats& route : merge_routes(report)) add(scrape, route);
  for (const net::NodeStatus& node : merge_nodes(report)) add(scrape, node);
  scrape.counter("access_log_dropped_total", "Lines that came faster than the log took them.",
                 report.log_lines_dropped);
  return scrape.text();
}

}  // namespace onehop::app
