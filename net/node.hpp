#pragma once

#include <memory>
#include <vector>

#include "onehop/async/alarm.hpp"
#include "onehop/net/connection.hpp"
#include "onehop/net/stats.hpp"

namespace onehop::net {

// One Cassandra node as one thread sees it: its pool of connections, and how well it answers.
class Node {
 public:
  Node(Executor executor, const SessionOptions& options) : options_(options), alarm_(executor) {}

  // A new address takes effect when the pool next needs a connection.
  void describe(NodeInfo info, std::string tls_identity, std::string_view local_dc);
  const NodeInfo& info() const { return info_; }
  bool in_local_dc() const { return in_local_dc_; }
  bool on_local_rack() const { return on_local_rack_; }

  // Keeps the pool full until close().
  static Task<> maintain(std::shared_ptr<Node> node);
  void close();
  // The cluster says that the node came or went. That is only a hint, so we go and look.
  void check();
  void tick(Instant now);

  // The least loaded connection with room for a request, if any.
  const std::shared_ptr<Connection>& connection() const;
  NodeState state() const { return pool_.empty() ? NodeState::down : state_; }
  bool tried() const { return tried_; }  // to connect at least once

  void count_request() { ++requests_; }
  void record_latency(bool read, Duration sample) { latency_[read] += (sample - latency_[read]) / 16; }
  Duration latency(bool read) const { return latency_[read]; }
  NodeStatus status() const;

 private:
  Task<> fill_pool();
  void forget_closed();

  const SessionOptions& options_;
  NodeInfo info_;
  std::string tls_identity_;
  bool in_local_dc_ = false;
  bool on_local_rack_ = false;

  std::vector<std::shared_ptr<Connection>> pool_;
  async::Alarm alarm_;
  NodeState state_ = NodeState::up;
  bool tried_ = false;
  bool closed_ = false;

  std::uint64_t requests_ = 0;
  std::uint64_t connections_opened_ = 0;
  std::array<Duration, 2> latency_{};
};

}  // namespace onehop::net
