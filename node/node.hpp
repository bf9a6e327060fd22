#pragma once

#include <functional>
#include <stop_token>

#include "onehop/node/config.hpp"
#include "onehop/node/process.hpp"

namespace onehop::node {

// One Cassandra JVM, killed on destruction. Methods block, and throw Error when they fail.
class Node {
 public:
  Node(Installation installation, NodeConfig config);

  const Access& access() const { return config_.access; }
  const std::string& address() const { return access().host; }
  std::uint16_t port() const { return access().port; }
  const std::string& dc() const { return config_.placement.dc; }
  const std::string& rack() const { return config_.placement.rack; }
  std::filesystem::path log() const { return config_.directory / "cassandra.log"; }

  bool running() const { return process_ && process_->running(); }
  const Process& process() const { return process_.value(); }  // The one launched last.
  pid_t pid() const { return process().pid(); }

  // Returns at once, so that several nodes can start side by side. Does nothing to a running node.
  void launch();
  // Until this very node answers a query.
  void wait_until_ready(const std::stop_token& stop = {}) const;
  void start(const std::stop_token& stop = {});

  // Polls the condition, taking a net::Error as "not yet", for as long as the node lives.
  // `goal` completes "Cassandra did not ...".
  void wait_until(std::string_view goal, const std::function<bool()>& reached,
                  const std::stop_token& stop = {}) const;

  void stop();  // In good order: the node tells its peers, and flushes.
  void kill();  // kill -9
  void restart();
  // A frozen node keeps its connections open and answers nothing.
  void freeze();
  void thaw();

  std::vector<std::string> query(std::string_view cql) const { return access().query(cql); }
  // Its output. The node needs a JMX port.
  std::string nodetool(const std::vector<std::string>& arguments) const;

 private:
  Installation installation_;
  NodeConfig config_;
  std::optional<Process> process_;
};

}  // namespace onehop::node
