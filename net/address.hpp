#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onehop::net {

inline constexpr std::uint16_t default_port = 9042;

struct Address {
  std::string host;  // a name, or an IPv4 or IPv6 address
  std::uint16_t port = default_port;

  // HOST or HOST:PORT, with an IPv6 address in brackets. Throws std::invalid_argument.
  static Address parse(std::string_view text);

  std::string to_string() const;
  bool operator==(const Address&) const = default;
};

}  // namespace onehop::net
