#include "onehop/http/access.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include "onehop/base/bytes.hpp"
#include "onehop/http/target.hpp"

namespace onehop::http {
namespace {

std::optional<Problem> check_user(const Grant& grant, Area area, const Request& request,
                                  const Target& target) {
  std::optional<std::string_view> user;
  if (area == Area::mail) {
    user = request.header(user_header);
    if (!user) return no_user();
  } else if (area == Area::contacts) {
    user = value_of(target.segments(), "user");
  }
  if (user == grant.user) return std::nullopt;
  return Problem(403, user ? "wrong-user" : "wrong-store",
                 fmt::format("this token is only for the mail and contacts of '{}'", *grant.user));
}

}  // namespace

std::string new_token() {
  std::array<char, 32> secret{};
  if (RAND_bytes(reinterpret_cast<unsigned char*>(secret.data()), secret.size()) != 1)
    throw std::runtime_error("OpenSSL has no random bytes");
  return "onehop_" + to_hex({secret.data(), secret.size()});
}

TokenHash hash_token(std::string_view token) {
  // Looking the algorithm up takes a lock.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  TokenHash hash{};
  auto* out = reinterpret_cast<unsigned char*>(hash.data());
  if (EVP_Digest(token.data(), token.size(), out, nullptr, sha256, nullptr) != 1)
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  return hash;
}

const Grant* authenticate(const Tokens& tokens, const Request& request) {
  std::string_view rest = request.header("Authorization").value_or("");
  if (!equal_ignoring_case(take_until(rest, ' '), "Bearer")) return nullptr;
  const std::string_view token = trim_front(rest, " ");
  // Or hashing an unset shell variable would make a token that everybody has.
  if (token.empty()) return nullptr;
  const TokenHash hash = hash_token(token);
  const auto found = tokens.find(std::string_view(hash.data(), hash.size()));
  return found == tokens.end() ? nullptr : &found->second;
}

std::optional<Problem> authorise(const Grant& grant, Role role, Area area, const Request& request,
                                 const Target& target) {
  if (grant.role < role) {
    return Problem(403, "weak-role",
                   fmt::format("this needs the role {}, and the token has {}", name(role), name(grant.role)));
  }
  if (!grant.areas.empty() && !grant.areas.contains(area))
    return Problem(403, "wrong-store", fmt::format("this token's stores do not include '{}'", name(area)));
  return grant.user ? check_user(grant, area, request, target) : std::nullopt;
}

Problem no_user() {
  return {400, "no-user", fmt::format("name the acting user in the {} header", user_header)};
}

}  // namespace onehop::http
