// When a request is sent again: pure decisions, with no clock and no socket.
#pragma once

#include <algorithm>

#include "onehop/proto_v4/server_error.hpp"

namespace onehop::net {

enum class Verdict { fail, same_node, next_node };

struct Setback {
  const cql::ServerError* error = nullptr;  // none if the connection broke
  bool written = true;                      // false if the statement cannot have reached the node
  bool idempotent = false;
  bool conditional = false;
  // Earlier retries of this request that were caused by its replicas rather than by a coordinator.
  int replica_retries = 0;
};

Verdict judge(const Setback& setback);

// Whether the error is about the replicas, which another coordinator will most likely find the same.
bool concerns_replicas(const cql::ServerError& error);

// Keeps hedges to a twentieth of all requests, so that they cannot multiply an overload. The reserve covers
// the requests that are in flight when a node freezes.
class HedgeBudget {
 public:
  void earn() { credit_ = std::min(credit_ + 1, reserve * price); }

  bool spend() {
    if (credit_ < price) return false;
    credit_ -= price;
    return true;
  }

  static constexpr int price = 20;
  static constexpr int reserve = 200;

 private:
  int credit_ = reserve * price;
};

}  // namespace onehop::net
