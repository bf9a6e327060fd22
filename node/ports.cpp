#include "onehop/node/ports.hpp"

#include <atomic>
#include <random>

#include <arpa/inet.h>
#include <sys/socket.h>

#include "onehop/node/error.hpp"
#include "onehop/node/files.hpp"

namespace onehop::node {

bool port_is_free(const std::string& host, std::uint16_t port) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {}, .sin_zero = {}};
  if (::inet_pton(AF_INET, host.c_str(), &address.sin_addr) != 1) throw Error(host + " is no IPv4 address");

  const Descriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;  // As servers do, so that connections in TIME_WAIT do not count.
  ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return ::bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

std::uint16_t free_port() {
  constexpr unsigned first = 20'000;
  constexpr unsigned count = 32'768 - first;
  // Processes start at different places, because a port is not held between this choice and its use.
  static std::atomic<unsigned> next = std::random_device()() % count;

  for (unsigned tried = 0; tried < count; ++tried) {
    const auto port = static_cast<std::uint16_t>(first + next++ % count);
    if (port_is_free("0.0.0.0", port)) return port;
  }
  throw Error("no TCP port from 20000 to 32767 is free");
}

}  // namespace onehop::node
