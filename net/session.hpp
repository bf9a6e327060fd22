#pragma once

#include "onehop/net/cluster.hpp"
#include "onehop/net/execution.hpp"
#include "onehop/net/retry.hpp"

namespace onehop::net {

// A thread's whole client: its own connections, view of the cluster and clock, so that it needs no lock.
// Use it, and the statements made from it (see statements.hpp), only on its executor's thread.
class Session {
 public:
  Session(Executor executor, SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Waits for a cluster that is not up yet. Throws Error for a wrong password, certificate, data centre or
  // partitioner. From then on the session reconnects by itself.
  Task<> connect();
  // Fails the requests in flight. Once connect() has been called, await this before destroying the session.
  Task<> close();

  // Runs CREATE, ALTER or DROP, and waits until every node that answers has the same schema.
  Task<> change_schema(std::string text);
  Task<> await_schema_agreement();

  // How far our timestamps are ahead of the clocks of the local nodes, at the least: the median over the
  // nodes, less what the round trip could explain. Throws Error if none answers.
  Task<Duration> measure_clock_skew();

  // The node that a read of this token would go to now, if any.
  std::optional<NodeId> replica_for(std::string_view keyspace, Token token) const;

  // Empty while a node of the local data centre is connected, and otherwise the reason.
  std::string trouble() const;
  std::vector<NodeStatus> node_statuses(std::string_view keyspace) const;
  const std::shared_ptr<const Topology>& topology() const { return cluster_.topology(); }
  const Stats& stats() const { return stats_; }
  const SessionOptions& options() const { return options_; }
  Timestamps& timestamps() const { return *options_.timestamps; }
  Executor executor() const { return executor_; }

 private:
  friend class Execution;

  void watch(Execution& execution) {
    executions_.push_back(execution);
    if (std::exchange(dozing_, false)) alarm_.ring();
  }
  Task<> keep_time();
  std::vector<std::shared_ptr<Connection>> answering_nodes(bool local_only) const;
  Error no_node_error() const;

  Executor executor_;
  SessionOptions options_;
  async::Scope scope_;
  Cluster cluster_;
  StatementLog log_;
  HedgeBudget hedge_budget_;
  Stats stats_;

  async::LinkedList<Execution> executions_;
  async::Alarm alarm_;
  bool dozing_ = false;
};

}  // namespace onehop::net
