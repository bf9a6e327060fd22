#include "onehop/net/cluster.hpp"

#include <set>

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "onehop/net/backoff.hpp"

namespace onehop::net {
namespace {

using namespace std::chrono_literals;

// Events come in bursts, and before the system tables show what they announce.
constexpr Duration event_debounce = 100ms;
// How long the start waits for slow nodes once one is connected.
constexpr Duration straggler_wait = 500ms;

void check_local_dc(const Metadata& metadata, const std::string& local_dc) {
  std::set<std::string> known;
  for (const NodeInfo& node : metadata.nodes) known.insert(node.dc);
  if (known.contains(local_dc)) return;
  throw Error(Failure::misconfigured,
              fmt::format("cluster '{}' has no data centre '{}': set local_dc to one of {}",
                          metadata.cluster_name, local_dc, known));
}

}  // namespace

Cluster::Cluster(Executor executor, const SessionOptions& options, async::Scope& scope)
    : executor_(executor), options_(options), scope_(scope), alarm_(executor) {}

Task<> Cluster::connect() {
  for (Backoff backoff;; co_await async::sleep_for(backoff.next())) {
    try {
      co_await find_control_connection();
      break;
    } catch (const Error& error) {
      if (error.kind() == Failure::misconfigured || scope_.cancelled()) throw;
    }
  }
  scope_.spawn(follow());

  for (Instant give_up = Instant::max(); Clock::now() < give_up; co_await async::sleep_for(2ms)) {
    if (scope_.cancelled()) throw Error(Failure::unavailable, "the session was closed");
    const auto any_local = [this](auto condition) {
      return std::ranges::any_of(topology_->nodes,
                                 [&](auto& node) { return node->in_local_dc() && condition(*node); });
    };
    if (!any_local([](const Node& node) { return node.state() != NodeState::down; })) continue;
    if (!any_local([](const Node& node) { return !node.tried(); })) break;
    give_up = std::min(give_up, Clock::now() + straggler_wait);
  }
}

void Cluster::close() {
  if (control_) control_->close();
  for (const auto topology = topology_; const auto& node : topology->nodes) node->close();
}

void Cluster::tick(Instant now) {
  if (control_) control_->tick(now);
  for (const auto topology = topology_; const auto& node : topology->nodes) node->tick(now);
}

Task<> Cluster::follow() {
  Backoff backoff;
  Instant connected = Clock::now();
  for (;;) {
    try {
      if (control_->closed()) {
        co_await async::sleep_for(backoff.next());
        co_await find_control_connection();
        connected = Clock::now();
      }
      co_await alarm_.sleep_for(options_.refresh_interval);
      backoff.connection_lasted(Clock::now() - connected);
      co_await async::sleep_for(event_debounce);
      co_await refresh();
    } catch (const Error& error) {
      control_->close(error);
    }
  }
}

// Known nodes first, and then the contact points, whose names may lead elsewhere by now.
Task<> Cluster::find_control_connection() {
  std::vector<Address> candidates;
  for (const auto& node : topology_->nodes) {
    if (node->state() == NodeState::up) {
      candidates.insert(node->in_local_dc() ? candidates.begin() : candidates.end(), node->info().address);
    }
  }
  candidates.insert(candidates.end(), options_.contact_points.begin(), options_.contact_points.end());

  Error failure(Failure::misconfigured, "no contact point is configured");
  for (bool first = true; const Address& address : candidates) {
    try {
      co_await take_control(address);
      trouble_.clear();
      co_return;
    } catch (const Error& error) {
      if (std::exchange(first, false) || failure.kind() != Failure::misconfigured) failure = error;
      if (control_) control_->close();
    }
  }
  // At the start, a misconfiguration is the caller's to report.
  const bool fatal = failure.kind() == Failure::misconfigured && topology_->nodes.empty();
  if (std::exchange(trouble_, failure.what()) != failure.what() && !fatal && !scope_.cancelled()) {
    spdlog::info("waiting for Cassandra: {}", trouble_);
  }
  throw Error(failure);
}

Task<> Cluster::take_control(Address address) {
  control_ = co_await Connection::open(address, options_.connection, tls_identity(address));
  if (scope_.cancelled()) control_->close();
  control_->on_close = [this] { alarm_.ring(); };
  control_->on_event = [this](cql::Response& event) { on_event(event); };
  if (address.host != control_->peer().host) dialled_names_[control_->peer().host] = address.host;
  co_await std::shared_ptr(control_)->request(
      {cql::Register{{"TOPOLOGY_CHANGE", "STATUS_CHANGE", "SCHEMA_CHANGE"}}},
      options_.connection.connect_timeout);
  co_await refresh();
}

std::string Cluster::tls_identity(const Address& address) const {
  const auto name = dialled_names_.find(address.host);
  return name == dialled_names_.end() ? address.host : name->second;
}

void Cluster::on_event(cql::Response& event) {
  if (const auto* schema = event.as<cql::SchemaChange>(); schema != nullptr && schema->target != "KEYSPACE")
    return;
  if (const auto* change = event.as<cql::NodeChange>()) {
    for (const auto& node : topology_->nodes) {
      if (node->info().address.host == change->address.address) node->check();
    }
  }
  alarm_.ring();
}

Task<> Cluster::refresh() {
  const std::uint64_t refresh = ++refreshes_started_;
  Metadata metadata;
  try {
    metadata = co_await read_metadata(control_);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(Failure::unavailable, fmt::format("the system tables are unreadable: {}", error.what()));
  }
  if (refresh < refresh_adopted_ || scope_.cancelled()) co_return;
  refresh_adopted_ = refresh;
  if (metadata.nodes != metadata_.nodes || metadata.keyspaces != metadata_.keyspaces)
    adopt(std::move(metadata));
}

void Cluster::adopt(Metadata metadata) {
  auto next = std::make_shared<Topology>(Topology{metadata.cluster_name, topology_->local_dc, {}, {}});
  if (topology_->nodes.empty()) {
    next->local_dc = options_.local_dc.empty() ? metadata.own_dc : options_.local_dc;
    check_local_dc(metadata, next->local_dc);
  } else if (metadata.cluster_name != topology_->cluster_name) {
    throw Error(Failure::misconfigured, fmt::format("a contact point now belongs to cluster '{}', not '{}'",
                                                    metadata.cluster_name, topology_->cluster_name));
  }

  std::map<NodeId, std::shared_ptr<Node>> departed;
  for (const auto& node : topology_->nodes) departed.emplace(node->info().id, node);
  for (const NodeInfo& info : metadata.nodes) {
    auto known = departed.extract(info.id);
    const auto& node =
        next->nodes.emplace_back(known ? known.mapped() : std::make_shared<Node>(executor_, options_));
    node->describe(info, tls_identity(info.address), next->local_dc);
    if (!known) scope_.spawn(Node::maintain(node));
  }

  std::map<Replication, std::shared_ptr<const Placement>> placements;
  for (const auto& [name, replication] : metadata.keyspaces) {
    auto& placement = placements[replication];
    if (!placement) placement = std::make_shared<Placement>(metadata.nodes, replication);
    next->keyspaces[name] = {replication, placement};
  }

  metadata_ = std::move(metadata);
  topology_ = std::move(next);
  for (const auto& [id, node] : departed) node->close();
}

}  // namespace onehop::net
