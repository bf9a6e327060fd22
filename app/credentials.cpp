#include "onehop/app/credentials.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "onehop/base/bytes.hpp"

namespace onehop::app {
namespace {

http::Tokens tokens_of(const Config& config) {
  http::Tokens tokens;
  for (const auto& [name, token] : config.tokens) tokens.emplace(token.hash, token.grant);
  return tokens;
}

std::shared_ptr<const http::Certificate> certificate_of(const Config& config) try {
  const auto& [chain, key] = config.https;
  return chain.empty() ? nullptr : std::make_shared<http::Certificate>(chain, key.empty() ? chain : key);
} catch (const std::runtime_error& error) {
  throw BadConfig(fmt::format("server.tls: {}", error.what()));
}

void print_entry(const http::Grant& grant, std::string_view sha256) {
  fmt::print("\n[auth.tokens.{}]\nsha256 = \"{}\"\nrole = \"{}\"\n", grant.name, sha256, name(grant.role));
  std::vector<std::string_view> stores;
  for (const http::Area area : grant.areas) stores.push_back(name(area));
  if (!stores.empty()) fmt::print("stores = {}\n", stores);
  if (grant.user) fmt::print("user = {}\n", http::quote_json(*grant.user));  // TOML has JSON's escapes.
}

}  // namespace

std::shared_ptr<const http::Credentials> load_credentials(const Config& config) {
  http::Credentials credentials{.certificate = certificate_of(config)};
  if (!config.tokens.empty()) credentials.tokens = tokens_of(config);
  return std::make_shared<http::Credentials>(std::move(credentials));
}

// The tokens come first, so that a revocation does not depend on the certificate.
std::shared_ptr<const http::Credentials> reload_credentials(const ConfigSources& sources,
                                                            const http::Credentials& present) {
  auto fresh = std::make_shared<http::Credentials>(present);
  std::string_view kept = "the tokens and the certificate stay as they were";
  try {
    const Config config = load_config(sources);
    if (present.tokens || !config.tokens.empty()) fresh->tokens = tokens_of(config);
    if (present.tokens && config.tokens.empty()) spdlog::warn("no token is left, so every request gets 401");
    kept = "the tokens are reloaded, but the certificate stays as it was";
    if (config.https.certificate_file.empty() != (present.certificate == nullptr))
      throw BadConfig("switching HTTPS on or off takes a restart");
    fresh->certificate = certificate_of(config);
    spdlog::info("reloaded {} tokens{}", config.tokens.size(),
                 fresh->certificate ? " and the certificate" : "");
  } catch (const BadConfig& error) {
    spdlog::error("{}: {}", kept, error.what());
  }
  return fresh;
}

void print_new_token(const ConfigSources& sources, std::string name, const std::vector<Override>& settings) {
  const std::string token = http::new_token();
  const http::TokenHash hash = http::hash_token(token);
  const std::string sha256 = to_hex({hash.data(), hash.size()});
  if (name.empty()) name = "token-" + sha256.substr(0, 8);
  check_token_name(name);
  if (load_config(sources).tokens.contains(name))
    throw BadConfig(fmt::format("the configuration has a token named '{}' already", name));

  // It is read as a configuration, so that what is printed can be loaded.
  const std::string prefix = fmt::format("auth.tokens.{}.", name);
  ConfigSources entry{.flags = {{"", prefix + "sha256", sha256}, {"", prefix + "role", "read"}}};
  for (const auto& [flag, key, value] : settings) entry.flags.push_back({flag, prefix + key, value});
  print_entry(load_config(entry).tokens.at(name).grant, sha256);
  if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write the token's entry");

  const bool terminal = ::isatty(STDERR_FILENO) == 1;
  fmt::print(stderr, "{}{}\n", terminal ? "\nThe token, which is kept nowhere, so copy it now:\n" : "",
             token);
}

}  // namespace onehop::app
