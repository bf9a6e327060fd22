#pragma once

#include <chrono>
#include <functional>
#include <thread>

#include <gmock/gmock.h>

#include "onehop/net/error.hpp"
#include "onehop/node/access.hpp"
#include "onehop/node/error.hpp"

namespace onehop::node {

inline bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

// Why the node does not answer, if it does not.
inline std::optional<net::Failure> failure_of(const Access& access) {
  try {
    access.query("SELECT key FROM system.local");
    return std::nullopt;
  } catch (const net::Error& error) {
    return error.kind();
  }
}

inline auto fails_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace onehop::node
