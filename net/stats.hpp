// Plain figures, to be read on the session's own thread.
#pragma once

#include <cstdint>

#include "onehop/async/task.hpp"
#include "onehop/base/histogram.hpp"
#include "onehop/net/ring.hpp"

namespace onehop::net {

using onehop::LatencyHistogram;

struct Stats {
  std::uint64_t requests = 0;
  std::uint64_t failures = 0;
  std::uint64_t retries = 0;
  std::uint64_t hedges = 0;
  std::uint64_t hedges_won = 0;
  std::uint64_t prepared_again = 0;
  LatencyHistogram latency;  // of whole requests, retries included
};

enum class NodeState {
  up,
  silent,        // has owed us a heartbeat for a moment: other replicas come first
  unresponsive,  // for a second: every other node comes first
  down,
};

std::string_view name(NodeState state);

struct NodeStatus {
  NodeInfo info;
  NodeState state = NodeState::down;
  double ownership = 0;
  std::size_t connections = 0;
  std::size_t in_flight = 0;
  std::size_t orphans = 0;
  std::uint64_t requests = 0;
  std::uint64_t connections_opened = 0;
  Duration read_latency{};  // moving averages
  Duration write_latency{};
};

}  // namespace onehop::net
