#pragma once

#include <span>

#include "onehop/node/node.hpp"

namespace onehop::node {

// Whether these nodes see one another alive and in the ring, and have one schema. Throws net::Error.
// `login` is used with each node's own address.
bool in_agreement(std::span<const Node* const> nodes, Access login);

}  // namespace onehop::node
