#pragma once

#include "onehop/node/node.hpp"

namespace onehop::node {

inline constexpr const char* our_user = "onehop";

// 128 random bits, in hex.
std::string generate_password();

// Makes a node ask for passwords.
Settings password_settings();

// The same node, with the login that every new cluster has: cassandra/cassandra.
Access with_default_login(Access access);

// Creates the login in the node's Access and drops the default one, or finishes doing so.
void replace_default_login(const Node& node, const std::stop_token& stop);

}  // namespace onehop::node
