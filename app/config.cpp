#include "onehop/app/config.hpp"

#include <thread>

#include <boost/algorithm/string/case_conv.hpp>
#include <spdlog/spdlog.h>

#include "onehop/app/settings.hpp"

namespace onehop::app {
namespace {

std::string variable_for(std::string key) {
  std::ranges::replace(key, '.', '_');
  return "ONEHOP_" + boost::to_upper_copy(key);
}

class Loader {
 public:
  explicit Loader(Config& config) : settings_(settings_of(config)) {}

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

  // Unknown variables are no error, because Kubernetes sets some for any service that is named onehop.
  void read_variable(const std::string& entry) {
    const std::string name = entry.substr(0, entry.find('='));
    if (!name.starts_with("ONEHOP_") || name == entry) return;
    for (const auto& [key, assign] : settings_) {
      if (name == variable_for(key)) return apply({name, key, entry.substr(name.size() + 1)});
    }
    if (!name.starts_with("ONEHOP_TEST_")) spdlog::warn("ignoring {}, which names no setting", name);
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
  void read_table(const std::string& path, const std::string& prefix, const toml::table& table) {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string(name.str());
      if (node.is_table() && is_section(key)) {
        read_table(path, key + '.', *node.as_table());
      } else {
        assign(fmt::format("{}:{}", path, name.source().begin.line), key, {node});
      }
    }
  }

  bool is_section(const std::string& key) const {
    const auto first = settings_.lower_bound(key + '.');
    return first != settings_.end() && first->first.starts_with(key + '.');
  }

  void assign(const std::string& origin, const std::string& key, const Value& value) {
    const auto setting = settings_.find(key);
    if (setting == settings_.end()) {
      throw BadConfig(fmt::format("{}: unknown key {:?}; conf/onehop.toml lists every setting", origin, key));
    }
    try {
      setting->second(value);
    } catch (const std::invalid_argument& error) {
      throw BadConfig(fmt::format("{}: {}: {}", origin, key, error.what()));
    }
  }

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
  return config;
}

}  // namespace onehop::app
