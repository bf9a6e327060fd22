#pragma once

#include <algorithm>
#include <random>

#include "onehop/async/task.hpp"

namespace onehop::net {

// Pauses between attempts to connect. They double, are jittered so that many clients do not arrive together,
// and stay short enough that a cluster which comes back is soon in use.
class Backoff {
 public:
  static constexpr Duration shortest = std::chrono::milliseconds(50);
  static constexpr Duration longest = std::chrono::seconds(2);

  Duration next() {
    ceiling_ = std::clamp(ceiling_ * 2, shortest * 2, longest);
    return Duration(std::uniform_int_distribution(ceiling_.count() / 2, ceiling_.count())(random_));
  }

  // Only a connection that lasted shows that the trouble is over.
  void connection_lasted(Duration lifetime) {
    if (lifetime > longest) ceiling_ = {};
  }

 private:
  Duration ceiling_{};
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace onehop::net
