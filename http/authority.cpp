#include "onehop/http/authority.hpp"

#include "onehop/http/text.hpp"

namespace onehop::http {

namespace ip = boost::asio::ip;

std::optional<Authority> split_authority(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return Authority{text, {}};
  const std::string_view port = text.substr(colon + 1);
  if (!port.empty() && !is_digits(port)) return std::nullopt;
  return Authority{text.substr(0, colon), port};
}

std::optional<ip::address> literal_address(std::string_view host) {
  if (host == "127.0.0.1" || equal_ignoring_case(host, "localhost")) return ip::address_v4::loopback();
  boost::system::error_code error;
  ip::address address = host.starts_with('[') && host.ends_with(']')
                            ? ip::address(ip::make_address_v6(host.substr(1, host.size() - 2), error))
                            : ip::address(ip::make_address_v4(host, error));
  if (error) return std::nullopt;
  return address;
}

std::optional<ip::address> loopback_address(std::string_view host) {
  const std::optional<ip::address> address = literal_address(host);
  return address && address->is_loopback() ? address : std::nullopt;
}

}  // namespace onehop::http
