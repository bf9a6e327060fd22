// Which nodes hold which tokens: pure computation on what the system tables say.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "onehop/net/address.hpp"
#include "onehop/net/token.hpp"
#include "onehop/proto_v4/scalars.hpp"

namespace onehop::net {

struct NodeInfo {
  cql::Uuid id{};
  Address address{};
  std::string dc{};
  std::string rack{};
  std::string version{};
  std::vector<Token> tokens{};

  bool operator==(const NodeInfo&) const = default;
};

// A keyspace's replication options, as in system_schema.keyspaces.
using Replication = std::map<std::string, std::string>;

bool uses_data_centres(const Replication& replication);

// The replicas of every token range, for one set of replication options.
class Placement {
 public:
  // A position in the list of nodes that the placement was computed from.
  using Index = std::uint32_t;

  Placement(std::span<const NodeInfo> nodes, const Replication& replication);

  // In ring order. Empty for a strategy that we do not know.
  std::span<const Index> replicas(Token token) const;

  // The share of all tokens, from 0 to 1, that the node holds a replica of.
  double ownership(Index node) const;

 private:
  std::vector<Token> range_ends_;
  std::vector<std::vector<Index>> replicas_;
};

}  // namespace onehop::net
