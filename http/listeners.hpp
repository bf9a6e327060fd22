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
  bool loopback = true;
  std::vector<FileDescriptor> sockets;
};

enum class Clients { anonymous, with_tokens };

// `address` is such as "127.0.0.1:8080", "localhost:0" or "[::]:8080". Throws std::runtime_error with a line
// for the user if it is malformed or in use, or if it would let anonymous clients in from the network.
Listeners listen_on(std::string_view address, std::size_t count, Clients clients = Clients::anonymous);

}  // namespace onehop::http
