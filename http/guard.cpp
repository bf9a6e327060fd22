#include "onehop/http/guard.hpp"

#include <span>

#include <fmt/format.h>

#include "onehop/http/authority.hpp"
#include "onehop/http/text.hpp"

namespace onehop::http {
namespace {

bool is_ours(std::string_view host, std::span<const std::string> allowed_hosts) {
  const auto authority = split_authority(host);
  if (!authority) return false;
  const auto names_it = [&](std::string_view allowed) {
    return equal_ignoring_case(allowed, authority->host);
  };
  return loopback_address(authority->host) || std::ranges::any_of(allowed_hosts, names_it);
}

// Another port on this machine is another origin.
bool is_same_origin(std::string_view origin, std::string_view host) {
  const std::string_view scheme = take_until(origin, ':');
  return (scheme == "http" || scheme == "https") && origin.starts_with("//") &&
         equal_ignoring_case(origin.substr(2), host);
}

}  // namespace

std::optional<Problem> guard_against_browsers(const Request& request, const ServerOptions& options) {
  if (request.host && !options.any_host && !is_ours(*request.host, options.allowed_hosts)) {
    return Problem(
        403, "foreign-host",
        fmt::format("Host '{}' is not localhost, a loopback address or an allowed host", *request.host));
  }
  if (const auto origin = request.header("Origin");
      origin && !(request.host && is_same_origin(*origin, *request.host))) {
    return Problem(403, "cross-site-request", fmt::format("requests from Origin '{}' are refused", *origin));
  }
  if (const auto site = request.header("Sec-Fetch-Site"); site && site != "same-origin" && site != "none") {
    return Problem(403, "cross-site-request",
                   fmt::format("requests with Sec-Fetch-Site '{}' are refused", *site));
  }
  return std::nullopt;
}

}  // namespace onehop::http
