// What a node's system tables say about the cluster.
#pragma once

#include "onehop/net/connection.hpp"
#include "onehop/net/ring.hpp"

namespace onehop::net {

struct Metadata {
  std::string cluster_name;
  std::string own_dc;           // of the node that was asked
  std::vector<NodeInfo> nodes;  // ordered by id
  std::map<std::string, Replication> keyspaces;
};

// All three throw Error.
Task<Metadata> read_metadata(std::shared_ptr<Connection> connection);
Task<cql::Uuid> read_schema_version(std::shared_ptr<Connection> connection);
Task<cql::Timestamp> read_clock(std::shared_ptr<Connection> connection);

}  // namespace onehop::net
