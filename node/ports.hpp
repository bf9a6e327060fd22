#pragma once

#include <cstdint>
#include <string>

namespace onehop::node {

// Whether a server could listen at this IPv4 address now.
bool port_is_free(const std::string& host, std::uint16_t port);

// A port that is free on every address, and that this process has not been given lately. It lies below the
// range of outgoing connections, so that none of them takes it while its server restarts.
std::uint16_t free_port();

}  // namespace onehop::node
