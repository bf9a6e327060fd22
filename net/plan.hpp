#pragma once

#include <boost/container/small_vector.hpp>

#include "onehop/net/topology.hpp"

namespace onehop::net {

// The nodes that one request may go to, best first. Each is judged when it is needed, not in advance.
class Plan {
 public:
  struct Route {
    std::string_view keyspace{};
    std::optional<Token> token{};
    std::optional<NodeId> prefer{};
    bool local_only = true;  // A remote coordinator would apply a LOCAL_ level to its own data centre.
    // Spreads requests over equally good nodes. Without it replicas are taken in ring order, whatever their
    // load, which keeps conditional writes to one key from duelling between coordinators.
    std::optional<std::size_t> rotation{};
  };

  Plan() = default;
  Plan(std::shared_ptr<const Topology> topology, const Route& route);

  // The best node not yet taken that has a usable connection.
  Node* peek() const;
  void take(Node& node) { taken_.push_back(&node); }

  // Whether asking `node` as well could be quicker than waiting: it must be healthy and hold the data.
  bool suits_hedge(const Node& node) const;

 private:
  std::shared_ptr<const Topology> topology_;
  std::span<const Placement::Index> replicas_;
  Route route_;
  boost::container::small_vector<const Node*, 3> taken_;
};

}  // namespace onehop::net
