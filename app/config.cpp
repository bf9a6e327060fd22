#include "onehop/app/config.hpp"

#include <thread>

#include <absl/strings/ascii.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "onehop/app/settings.hpp"

namespace onehop::app {
namespace {

std::string variable_for(std::string key) {
  std::ranges::replace(key, '.', '_');
  return "ONEHOP_" + boost::to_upper_copy(key);
}

// A key as the settings list it, with * in the place of a token's name.
struct Pattern {
  explicit Pattern(const std::string& key) : text(key) {
    constexpr std::string_view section = "auth.tokens.";
    if (!key.starts_with(section)) return;
    name = key.substr(section.size(), key.find('.', section.size()) - section.size());
    text.replace(section.size(), name->size(), "*");
  }

  std::string text;
  std::optional<std::string> name;
};

class Loader {
 public:
  explicit Loader(Config& config) : config_(config), settings_(settings_of(config)) {}

  void read_file(const std::string& path) {
    if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
      throw BadConfig(fmt::format("{} is a directory, not a TOML file", path));
    }
    try {
      read_table(path, "", toml::parse_file(path));
    } catch (const toml::parse_error& error) {
      const auto line = error.source().begin.line;
      throw BadConfig(
          fmt::format("{}{}: {}", path, line > 0 ? fmt::format(":{}", line) : "", error.description()));
    }
  }

  void read_variable(const std::string& entry) {
    constexpr std::string_view token_prefix = "ONEHOP_AUTH_TOKENS_";
    const std::string name = entry.substr(0, entry.find('='));
    if (!name.starts_with("ONEHOP_") || name.starts_with("ONEHOP_TEST_") || name == entry) return;
    const std::string value = entry.substr(name.size() + 1);
    if (name.starts_with(token_prefix))
      return apply({name, "auth.tokens." + boost::to_lower_copy(name.substr(token_prefix.size())), value});
    for (const auto& [key, assign] : settings_) {
      if (name == variable_for(key)) return apply({name, key, value});
    }
    config_.unknown_variables.push_back(name);
  }

  void apply(const Override& given) {
    toml::table parsed;
    try {
      parsed = toml::parse("value = " + given.value);
    } catch (const toml::parse_error&) {
      parsed.insert("value", given.value);
    }
    assign(given.origin, given.key, {*parsed.get("value"), given.value});
  }

 private:
  // `source` is a file, a flag or a variable.
  void read_table(const std::string& source, const std::string& prefix, const toml::table& table) {
    for (const auto& [name, node] : table) {
      const toml::source_region& place = name.source();
      assign(place.path ? fmt::format("{}:{}", *place.path, place.begin.line) : source,
             prefix + std::string(name.str()), {node});
    }
  }

  bool is_section(const std::string& key) const {
    const auto first = settings_.lower_bound(key + '.');
    return first != settings_.end() && first->first.starts_with(key + '.');
  }

  void assign(const std::string& origin, const std::string& key, Value value) {
    const Pattern pattern(key);
    const auto setting = settings_.find(pattern.text);
    const bool section = value.node.is_table() && is_section(pattern.text);
    if (setting == settings_.end() && !section) {
      throw BadConfig(
          fmt::format("{}: unknown key {:?}; the example onehop.toml lists every setting", origin, key));
    }
    value.name = pattern.name.value_or("");
    try {
      if (setting != settings_.end()) setting->second(value);
    } catch (const std::invalid_argument& error) {
      throw BadConfig(fmt::format("{}: {}: {}", origin, key, error.what()));
    }
    if (section) read_table(origin, key + '.', *value.node.as_table());
  }

  Config& config_;
  std::map<std::string, Assign> settings_;
};

// Settings that would be ignored, where that could expose a password or put data in the wrong place.
void check_together(const Config& config) {
  const net::ConnectionOptions& connection = config.cassandra.connection;
  const net::TlsOptions& tls = connection.tls;
  if (!tls.enabled && !(tls.ca_file + tls.certificate_file + tls.key_file + tls.server_name).empty()) {
    throw BadConfig("cassandra.tls has settings but is off: set cassandra.tls.enabled = true");
  }
  if (config.cassandra.contact_points.empty() && (tls.enabled || !connection.user.empty())) {
    throw BadConfig("a login or TLS is set for Cassandra, but no cluster: set cassandra.contact_points");
  }
  if (config.https.certificate_file.empty() && !config.https.key_file.empty())
    throw BadConfig("server.tls has a key but is off: set server.tls.certificate_file");
}

void check_tokens(const Config& config) {
  std::map<std::string, std::string> names_by_hash;
  for (const auto& [name, token] : config.tokens) {
    check_token_name(name);
    if (token.hash.empty() || token.grant.role == http::Role::anyone)
      throw BadConfig(
          fmt::format("auth.tokens.{} needs a sha256 and a role; `onehop token` makes both", name));
    if (const auto [first, added] = names_by_hash.emplace(token.hash, name); !added)
      throw BadConfig(fmt::format("auth.tokens.{} has the same sha256 as {}", name, first->second));
  }
}

}  // namespace

// The private node, or the clients, need the other half of the machine.
Config::Config() {
  const std::size_t cores = std::thread::hardware_concurrency();
  store.threads = std::clamp<std::size_t>(cores / 2, 1, 8);
  store.cpu_threads = std::clamp<std::size_t>(cores, 1, 8);
}

Config load_config(const ConfigSources& sources) {
  Config config;
  Loader loader(config);
  if (!sources.file.empty()) loader.read_file(sources.file);
  for (const std::string& variable : sources.environment) loader.read_variable(variable);
  for (const Override& flag : sources.flags) loader.apply(flag);
  check_together(config);
  check_tokens(config);
  return config;
}

void check_token_name(const std::string& name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (name.empty() || name.size() > 64 || !std::ranges::all_of(name, allowed))
    throw BadConfig("a token's name is 1 to 64 ASCII letters, digits, dashes and underscores");
}

}  // namespace onehop::app
