#include "onehop/net/address.hpp"

#include <stdexcept>

#include <boost/url/authority_view.hpp>
#include <fmt/core.h>

namespace onehop::net {

Address Address::parse(std::string_view text) {
  const auto authority = boost::urls::parse_authority(text);
  if (!authority || authority->has_userinfo() || authority->encoded_host().empty() ||
      (authority->has_port() && authority->port_number() == 0)) {
    throw std::invalid_argument(fmt::format("'{}' is not HOST, HOST:PORT or [IPV6]:PORT", text));
  }
  return {authority->host_address(), authority->has_port() ? authority->port_number() : default_port};
}

std::string Address::to_string() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return ipv6 ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace onehop::net
