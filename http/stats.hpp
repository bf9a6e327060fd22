#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onehop/base/histogram.hpp"

namespace onehop::http {

// Stands for the status of a request whose client left, or stopped reading, before it had the whole reply.
inline constexpr int client_gone = 499;

struct RouteStats {
  std::string method;
  std::string pattern;
  std::map<int, std::uint64_t> statuses{};
  LatencyHistogram latency{};  // from the first bytes of a request to the last of its reply
};

struct Stats {
  std::array<std::uint64_t, 6> replies{};  // sent whole, by status / 100
  std::uint64_t broken = 0;                // requests that ended without a whole reply
  std::uint64_t shed = 0;                  // requests refused because of overload
  std::uint64_t in_progress = 0;           // handlers running now
  std::uint64_t connections = 0;           // open now
  std::vector<RouteStats> routes{};        // in the router's order, and last for requests without a route
};

}  // namespace onehop::http
