#pragma once

#include <string>
#include <string_view>

// What only a node's log can tell. Each function takes the log's text.
namespace onehop::node {

// The node has bound all its ports.
bool startup_is_complete(std::string_view log);

// Its failure detector takes the peer ("address:storage port") for alive.
bool sees_alive(std::string_view log, std::string_view peer);

// The line that best explains why the JVM ended. Empty if none does.
std::string cause_of_death(std::string_view log);

}  // namespace onehop::node
