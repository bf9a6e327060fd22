#include "onehop/net/plan.hpp"

namespace onehop::net {
namespace {

// Lower is better, and earlier fields weigh more.
struct Rank {
  bool unresponsive = false;
  bool remote = false;
  bool not_replica = false;
  bool silent = false;
  bool not_preferred = false;
  bool other_rack = false;
  std::size_t load = 0;

  auto operator<=>(const Rank&) const = default;
};

}  // namespace

Plan::Plan(std::shared_ptr<const Topology> topology, const Route& route)
    : topology_(std::move(topology)), route_(route) {
  if (!route.token) return;
  if (const auto* keyspace = topology_->keyspace(route.keyspace))
    replicas_ = keyspace->placement->replicas(*route.token);
}

Node* Plan::peek() const {
  Node* best = nullptr;
  Rank best_rank;
  const auto consider = [&](Node& node, bool replica) {
    const Connection* connection = node.connection().get();
    if (connection == nullptr || (route_.local_only && !node.in_local_dc())) return;
    if (std::ranges::find(taken_, &node) != taken_.end()) return;
    const Rank rank{.unresponsive = node.state() == NodeState::unresponsive,
                    .remote = !node.in_local_dc(),
                    .not_replica = !replica,
                    .silent = node.state() == NodeState::silent,
                    .not_preferred = route_.prefer != node.info().id,
                    .other_rack = route_.rotation && !node.on_local_rack(),
                    .load = route_.rotation ? connection->in_flight() : 0};
    if (best == nullptr || rank < best_rank) std::tie(best, best_rank) = std::pair(&node, rank);
  };

  const auto& nodes = topology_->nodes;
  const std::size_t rotation = route_.rotation.value_or(0);
  for (std::size_t i = 0; i < replicas_.size(); ++i)
    consider(*nodes[replicas_[(i + rotation) % replicas_.size()]], true);
  if (best != nullptr && !best_rank.unresponsive && !best_rank.remote) return best;
  for (std::size_t i = 0; i < nodes.size(); ++i) consider(*nodes[(i + rotation) % nodes.size()], false);
  return best;
}

bool Plan::suits_hedge(const Node& node) const {
  const auto is_it = [&](Placement::Index replica) { return topology_->nodes[replica].get() == &node; };
  return node.state() == NodeState::up && node.in_local_dc() &&
         (replicas_.empty() || std::ranges::any_of(replicas_, is_it));
}

}  // namespace onehop::net
