#pragma once

#include "onehop/async/scope.hpp"
#include "onehop/net/metadata.hpp"
#include "onehop/net/topology.hpp"

namespace onehop::net {

// Follows the cluster over a control connection of its own, and keeps a Node for each member.
// Events only hasten what happens on a schedule anyway, because they can come early or never.
class Cluster {
 public:
  Cluster(Executor executor, const SessionOptions& options, async::Scope& scope);

  // Waits until the local data centre can be used, however long that takes.
  // Throws Error only for what waiting cannot cure.
  Task<> connect();
  void close();

  // Reads the system tables now. Throws Error.
  Task<> refresh();
  void tick(Instant now);

  const std::shared_ptr<const Topology>& topology() const { return topology_; }
  // Why there is no control connection. Empty if there is one.
  const std::string& trouble() const { return trouble_; }

 private:
  Task<> follow();
  Task<> find_control_connection();
  Task<> take_control(Address address);
  void on_event(cql::Response& event);
  void adopt(Metadata metadata);
  std::string tls_identity(const Address& address) const;

  Executor executor_;
  const SessionOptions& options_;
  async::Scope& scope_;
  async::Alarm alarm_;
  std::shared_ptr<Connection> control_;
  std::map<std::string, std::string> dialled_names_;  // by the address that they resolved to
  Metadata metadata_;
  std::shared_ptr<const Topology> topology_ = std::make_shared<Topology>();
  std::uint64_t refreshes_started_ = 0;
  std::uint64_t refresh_adopted_ = 0;
  std::string trouble_ = "not connected yet";
};

}  // namespace onehop::net
