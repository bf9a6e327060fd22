#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "onehop/net/node.hpp"

namespace onehop::net {

// The cluster at one moment. A request keeps the topology that it started with, and so its nodes, alive.
struct Topology {
  struct Keyspace {
    Replication replication;
    std::shared_ptr<const Placement> placement;  // indexes into `nodes`
  };

  const Keyspace* keyspace(std::string_view name) const {
    const auto found = keyspaces.find(name);
    return found == keyspaces.end() ? nullptr : &found->second;
  }

  std::string cluster_name;
  std::string local_dc;
  std::vector<std::shared_ptr<Node>> nodes;
  std::map<std::string, Keyspace, std::less<>> keyspaces;
};

}  // namespace onehop::net
