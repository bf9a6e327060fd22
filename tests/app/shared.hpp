#pragma once

#include "app/server.hpp"

namespace onehop::test {

// Starts on first use. Every test of the program therefore runs with TLS and a password.
inline node::Node& shared_node() {
  static node::Cluster cluster({.password = true, .tls = node::Tls::mutual});
  return cluster[0];
}

}  // namespace onehop::test
