// Plain figures, to be read on the session's own thread.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "onehop/async/task.hpp"
#include "onehop/net/ring.hpp"

namespace onehop::net {

struct LatencyHistogram {
  static constexpr std::array upper_bounds{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05,
                                           0.1,    0.25,  0.5,    1.0,   2.5,  5.0,   10.0};  // seconds

  void record(Duration latency) {
    const double seconds = std::chrono::duration<double>(latency).count();
    ++counts[std::ranges::lower_bound(upper_bounds, seconds) - upper_bounds.begin()];
    total_seconds += seconds;
  }

  std::array<std::uint64_t, upper_bounds.size() + 1> counts{};
  double total_seconds = 0;
};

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
