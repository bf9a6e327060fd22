#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "onehop/http/file_descriptor.hpp"

namespace onehop::http {

// Sockets that listen on one port, one for each Server. The kernel spreads connections over them.
struct Listeners {
  std::string address;  // HOST:PORT as bound, so port 0 has been replaced
  std::uint16_t port = 0;
  std::vector<FileDescriptor> sockets;
};

// `address` is such as "127.0.0.1:8080", "localhost:0" or "[::1]:8080". Throws std::runtime_error with a line
// for the user if it is malformed, is not loopback or is in use.
Listeners listen_on(std::string_view address, std::size_t count);

}  // namespace onehop::http
