#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <stop_token>
#include <thread>

#include "onehop/node/config.hpp"
#include "onehop/node/error.hpp"
#include "onehop/node/heap.hpp"
#include "onehop/node/private_directory.hpp"

namespace onehop::node {

struct PrivateNodeOptions {
  std::filesystem::path directory;  // The node's alone. Created if absent.
  std::size_t heap_mib = default_heap_mib();
  std::filesystem::path jars{};  // Both are searched for if empty: see Installation.
  std::filesystem::path java{};
  Settings settings{};
  bool quick = false;  // See NodeConfig. For tests.
};

// Keeps one Cassandra node running in a directory, on loopback and behind a generated password.
//
// Any number of processes may name the same directory. One of them owns the node: it starts it, starts it
// again if it dies, and stops it on destruction. The others use it, and one takes over when the owner ends.
class PrivateNode {
 public:
  // Returns at once, while the node starts in the background. Throws Error.
  explicit PrivateNode(PrivateNodeOptions options);

  // Host, port, user and password. Known from the start, and the same through every restart and takeover.
  const Access& access() const { return directory_.access(); }

  // Until the node has answered for the first time. Throws Interrupted, or Error if it could not start,
  // after which nothing is tried again. Any thread may call it.
  void wait_until_ready(const std::stop_token& stop = {}) const;

 private:
  void supervise(const std::stop_token& stop);
  void follow(const std::stop_token& stop);
  void run_node(const std::stop_token& stop);
  NodeConfig node_config() const;
  void announce(std::exception_ptr failure = nullptr);

  PrivateNodeOptions options_;
  Installation installation_;
  PrivateDirectory directory_;

  mutable std::mutex mutex_;
  mutable std::condition_variable_any announced_;
  std::optional<std::exception_ptr> first_start_;  // Written by the supervisor only. Null for success.
  std::jthread supervisor_;
};

}  // namespace onehop::node
