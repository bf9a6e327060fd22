#pragma once

#include <optional>
#include <string_view>

#include <boost/asio/ip/address.hpp>

namespace onehop::http {

struct Authority {
  std::string_view host;  // an IPv6 address keeps its brackets
  std::string_view port;  // digits, or empty
};

// Splits HOST[:PORT]. Nothing if the port is not a number.
std::optional<Authority> split_authority(std::string_view text);

// The address for "localhost" or an IP literal, and nothing for any other host. Never asks DNS.
std::optional<boost::asio::ip::address> literal_address(std::string_view host);

// The same, but only if it is a loopback address.
std::optional<boost::asio::ip::address> loopback_address(std::string_view host);

}  // namespace onehop::http
