#include "onehop/node/login.hpp"

#include <array>

#include <fmt/format.h>
#include <unistd.h>

#include "onehop/net/error.hpp"
#include "onehop/node/files.hpp"

namespace onehop::node {

std::string generate_password() {
  std::array<unsigned char, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) throw_errno("generate", "a password");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

Settings password_settings() {
  return {{"authenticator", "PasswordAuthenticator"},
          {"credentials_validity", "0ms"}};  // Or a dropped login would linger in a cache.
}

Access with_default_login(Access access) {
  if (!access.user.empty()) access.user = access.password = "cassandra";
  return access;
}

void replace_default_login(const Node& node, const std::stop_token& stop) {
  const Access& ours = node.access();
  // Cassandra creates its default login a moment after it starts, so at first both may be refused.
  const auto replace = [&] {
    try {
      ours.query("DROP ROLE IF EXISTS cassandra");
      return true;
    } catch (const net::Error& error) {
      if (error.kind() != net::Failure::misconfigured) throw;
    }
    with_default_login(ours).query(
        fmt::format("CREATE ROLE IF NOT EXISTS {} WITH PASSWORD = '{}' AND LOGIN = true AND SUPERUSER = true",
                    ours.user, ours.password));
    return false;
  };
  node.wait_until("accept the generated password", std::chrono::seconds(30), replace, stop);
}

}  // namespace onehop::node
