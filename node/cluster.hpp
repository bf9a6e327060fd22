#pragma once

#include <deque>

#include "onehop/node/certificates.hpp"
#include "onehop/node/files.hpp"
#include "onehop/node/node.hpp"

namespace onehop::node {

// So many nodes in each of dc1, dc2 and so on, all in rack1.
std::vector<Placement> data_centres(const std::vector<int>& sizes);

enum class Tls {
  off,
  server,  // Each node has a certificate for its address.
  mutual,  // And asks for the client's.
};

struct ClusterOptions {
  std::vector<Placement> nodes = data_centres({1});
  // One token each divides a data centre's ring evenly. More are random: virtual nodes.
  int tokens_per_node = 1;
  bool password = false;
  Tls tls = Tls::off;
  Settings settings{};  // {{"hinted_handoff_enabled", "false"}}
  std::size_t heap_mib = 512;
  bool quick = true;      // See NodeConfig. Benchmarks turn it off.
  bool nodetool = false;  // Opens the JMX ports that Node::nodetool needs.
  // Must be absent or empty, and is left behind. By default a temporary one, which is not.
  std::filesystem::path directory{};
};

// A throwaway cluster for tests and benchmarks, killed on destruction. Its nodes share one port, and have
// addresses in a random 127.x.y.0/24, so that clusters on one machine keep apart.
//
//   Cluster cluster({.nodes = data_centres({3, 3})});
//   cluster[2].kill();
//   cluster.start();
class Cluster {
 public:
  // Returns when every node answers and sees all the others. Throws Error.
  explicit Cluster(ClusterOptions options = {}, const std::stop_token& stop = {});

  std::size_t size() const { return nodes_.size(); }
  Node& operator[](std::size_t index) { return nodes_.at(index); }
  const Node& operator[](std::size_t index) const { return nodes_.at(index); }
  auto begin() { return nodes_.begin(); }
  auto end() { return nodes_.end(); }
  auto begin() const { return nodes_.begin(); }
  auto end() const { return nodes_.end(); }

  // The first node's. The others differ only in their host.
  const Access& access() const { return nodes_.front().access(); }
  std::uint16_t port() const { return access().port; }
  const std::string& version() const { return installation_.version; }

  // Starts the nodes that are not running, side by side, and settles.
  void start(const std::stop_token& stop = {});
  // Stops all nodes in good order, side by side.
  void stop() const;
  // Waits until each running node takes every other for alive, and all agree on the schema.
  // None may be frozen.
  void settle(const std::stop_token& stop = {}) const;
  // A real bootstrap: the new node streams its ranges from the others, which must all be up.
  Node& add_node(const Placement& placement = {});

 private:
  void configure_security();
  NodeConfig configure_next(const Placement& placement) const;
  void settle_as(const Access& login, const std::stop_token& stop) const;

  ClusterOptions options_;
  Installation installation_ = Installation::find();
  std::optional<TempDir> temporary_;
  std::string subnet_;  // "127.x.y."
  std::optional<CertificateAuthority> authority_;
  NodeConfig common_;
  std::deque<Node> nodes_;
};

}  // namespace onehop::node
