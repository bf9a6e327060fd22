#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onehop/net/error.hpp"
#include "onehop/net/options.hpp"

namespace onehop::net {

// Runs one unprepared statement on exactly this node, at ONE, over a connection of its own, and blocks until
// it is done. For tools that start or inspect a node. Gives the bytes of each row's first column.
std::vector<std::string> query_once(const Address& address, const ConnectionOptions& options,
                                    std::string_view cql);

}  // namespace onehop::net
