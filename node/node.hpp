#pragma once

#include <functional>
#include <stop_token>

#include "onehop/node/config.hpp"
#include "onehop/node/error.hpp"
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
  std::uint16_t storage_port() const { return config_.storage_port; }
  std::filesystem::path log() const { return config_.directory / log_name; }

  bool running() const { return process_ && process_->running(); }
  const Process& process() const { return process_.value(); }  // The one launched last.
  pid_t pid() const { return process().pid(); }

  // Returns at once, so that several nodes can start side by side. Does nothing to a running node.
  void launch();
  // Until this JVM, and not some other program, holds the port.
  void wait_until_listening(const std::stop_token& stop = {}) const;
  // Until it also answers a query.
  void wait_until_ready(const std::stop_token& stop = {}) const;
  void start(const std::stop_token& stop = {});

  // Polls the condition, taking a net::Error as "not yet". Throws if the node dies or the time runs out.
  // `goal` completes "Cassandra did not ...".
  void wait_until(std::string_view goal, std::chrono::seconds limit, const std::function<bool()>& reached,
                  const std::stop_token& stop = {}) const;
  // Waits so long, and throws, with the cause, if the node is dead by then.
  void expect_to_live(std::chrono::milliseconds time) const;

  void stop() const;  // In good order: the node tells its peers, and flushes.
  void kill() const;  // kill -9
  void restart();
  // A frozen node keeps its connections open and answers nothing.
  void freeze() const;
  void thaw() const;

  std::vector<std::string> query(std::string_view cql) const { return access().query(cql); }
  // Its output. The node needs a JMX port.
  std::string nodetool(const std::vector<std::string>& arguments) const;

 private:
  [[noreturn]] void fail(std::string_view what, std::string_view cause) const;

  Installation installation_;
  NodeConfig config_;
  std::optional<Process> process_;
};

}  // namespace onehop::node
