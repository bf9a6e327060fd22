#include "onehop/http/listeners.hpp"

#include <charconv>
#include <system_error>

#include <boost/asio/ip/tcp.hpp>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "onehop/http/authority.hpp"

namespace onehop::http {
namespace {

using Endpoint = boost::asio::ip::tcp::endpoint;

Endpoint parse_endpoint(std::string_view text) {
  const auto authority = split_authority(text);
  std::uint16_t port = 0;
  if (!authority || std::from_chars(authority->port.begin(), authority->port.end(), port).ec != std::errc()) {
    throw std::runtime_error("expected HOST:PORT, such as 127.0.0.1:8080");
  }
  const auto address = literal_address(authority->host);
  if (!address)
    throw std::runtime_error("the host must be an IP address, such as 0.0.0.0 or [::], or localhost");
  return {*address, port};
}

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void enable(const FileDescriptor& socket, int level, int option) {
  const int on = 1;
  checked(::setsockopt(socket.get(), level, option, &on, sizeof on));
}

enum class Port { exclusive, shared };

// Fills in the port of `endpoint` if it is 0.
FileDescriptor bind_to(Endpoint& endpoint, Port port) {
  FileDescriptor socket(
      checked(::socket(endpoint.protocol().family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)));
  enable(socket, SOL_SOCKET, SO_REUSEADDR);
  if (port == Port::shared) enable(socket, SOL_SOCKET, SO_REUSEPORT);
  auto size = static_cast<socklen_t>(endpoint.size());
  checked(::bind(socket.get(), endpoint.data(), size));
  checked(::getsockname(socket.get(), endpoint.data(), &size));
  return socket;
}

}  // namespace

Listeners listen_on(std::string_view address, std::size_t count, Clients clients) try {
  Endpoint endpoint = parse_endpoint(address);
  const bool loopback = endpoint.address().is_loopback();
  if (!loopback && clients == Clients::anonymous) {
    throw std::runtime_error(
        "without tokens the server listens only on loopback; make one with `onehop token` for auth.tokens");
  }
  // SO_REUSEPORT alone would silently share the port with another server of the same user.
  const FileDescriptor probe = bind_to(endpoint, Port::exclusive);

  const std::string host = endpoint.address().to_string();
  Listeners listeners{endpoint.address().is_v6() ? fmt::format("[{}]:{}", host, endpoint.port())
                                                 : fmt::format("{}:{}", host, endpoint.port()),
                      endpoint.port(),
                      loopback,
                      {}};
  while (listeners.sockets.size() < count) {
    const FileDescriptor& socket = listeners.sockets.emplace_back(bind_to(endpoint, Port::shared));
    // Accepted sockets inherit it.
    enable(socket, IPPROTO_TCP, TCP_NODELAY);
    checked(::listen(socket.get(), SOMAXCONN));
  }
  return listeners;
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", address, error.what()));
}

}  // namespace onehop::http
