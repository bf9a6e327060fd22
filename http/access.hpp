// Who may use which route.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "onehop/http/problem.hpp"
#include "onehop/http/request.hpp"

namespace onehop::http {

class Target;

// Each includes those before it.
enum class Role { anyone, read, write, admin };
inline constexpr std::array<std::string_view, 4> role_names{"anyone", "read", "write", "admin"};

// A store, or `server` for the routes that are about the process.
enum class Area { blobs, mail, series, indexes, contacts, server };
inline constexpr std::array<std::string_view, 6> area_names{"blobs",   "mail",     "series",
                                                            "indexes", "contacts", "server"};

constexpr std::string_view name(Role role) {
  return role_names.at(static_cast<std::size_t>(role));
}
constexpr std::string_view name(Area area) {
  return area_names.at(static_cast<std::size_t>(area));
}

// What a token allows.
struct Grant {
  std::string name{};
  Role role = Role::anyone;
  std::set<Area> areas{};             // all if empty
  std::optional<std::string> user{};  // only this user's mail and contacts
};

// By the token's hash, so that neither the configuration nor the time of a look-up gives a token away.
using Tokens = std::map<std::string, Grant, std::less<>>;

// 256 random bits, behind a prefix that secret scanners can look for.
std::string new_token();

// Its SHA-256, as 32 bytes.
using TokenHash = std::array<char, 32>;
TokenHash hash_token(std::string_view token);

// The grant of the request's bearer token (RFC 6750), or null.
const Grant* authenticate(const Tokens& tokens, const Request& request);

// Why the grant does not cover a request whose route needs this role in this area; nothing if it does.
std::optional<Problem> authorise(const Grant& grant, Role role, Area area, const Request& request,
                                 const Target& target);

// Mail takes its user from this header, and contacts from the path's {user}.
inline constexpr std::string_view user_header = "Onehop-User";
Problem no_user();

}  // namespace onehop::http
