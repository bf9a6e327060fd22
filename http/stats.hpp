#pragma once

#include <array>
#include <cstdint>

namespace onehop::http {

struct Stats {
  std::array<std::uint64_t, 6> replies{};  // sent whole, by status / 100
  std::uint64_t broken = 0;                // requests that ended without a whole reply
  std::uint64_t shed = 0;                  // requests refused because of overload
  std::uint64_t in_progress = 0;           // handlers running now
  std::uint64_t connections = 0;           // open now
};

}  // namespace onehop::http
