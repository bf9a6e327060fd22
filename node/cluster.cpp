#include "onehop/node/cluster.hpp"

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "onehop/node/agreement.hpp"
#include "onehop/node/error.hpp"
#include "onehop/node/login.hpp"
#include "onehop/node/ports.hpp"

namespace onehop::node {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_nodes = 254;  // The addresses of a /24.

std::string random_subnet() {
  std::random_device random;
  return fmt::format("127.{}.{}.", 1 + random() % 254, random() % 256);
}

fs::path fresh_directory(const fs::path& path) {
  if (fs::exists(path) && !fs::is_empty(path)) {
    throw Error(
        fmt::format("{} is not empty, and a new cluster needs a directory of its own", path.string()));
  }
  make_private_directory(path);
  return fs::absolute(path);
}

// Evenly spaced within the node's data centre, plus its index so that no two nodes have the same.
std::int64_t balanced_token(std::span<const Placement> layout, std::size_t index) {
  const auto& dc = layout[index].dc;
  const std::uint64_t rank = std::ranges::count(layout.first(index), dc, &Placement::dc);
  const std::uint64_t step = UINT64_MAX / std::ranges::count(layout, dc, &Placement::dc);
  return static_cast<std::int64_t>(rank * step + step / 3 + index);
}

std::string client_encryption(const Identity& node, const Identity& authority, Tls mode) {
  return fmt::format(
      "{{enabled: true, optional: false, require_client_auth: {0}, store_type: PKCS12, "
      "keystore: {1}, keystore_password: {3}, truststore: {2}, truststore_password: {3}}}",
      mode == Tls::mutual, yaml_string(node.keystore.string()), yaml_string(authority.keystore.string()),
      keystore_password);
}

}  // namespace

std::vector<Placement> data_centres(const std::vector<int>& sizes) {
  std::vector<Placement> layout;
  for (std::size_t dc = 0; dc < sizes.size(); ++dc) {
    std::fill_n(std::back_inserter(layout), sizes[dc], Placement{.dc = fmt::format("dc{}", dc + 1)});
  }
  return layout;
}

Cluster::Cluster(ClusterOptions options, const std::stop_token& stop)
    : options_(std::move(options)), subnet_(random_subnet()) {
  if (options_.nodes.empty() || options_.nodes.size() > most_nodes) {
    throw Error(fmt::format("a cluster has 1 to {} nodes, not {}", most_nodes, options_.nodes.size()));
  }
  common_ = {.directory = fresh_directory(options_.directory.empty() ? temporary_.emplace().path()
                                                                     : options_.directory),
             .access = {.port = free_port()},
             .storage_port = free_port(),
             .heap_mib = options_.heap_mib,
             .quick = options_.quick,
             .settings = options_.settings};
  common_.settings.emplace("num_tokens", std::to_string(options_.tokens_per_node));
  for (std::size_t n = 1; n <= options_.nodes.size(); ++n)
    common_.seeds.push_back(subnet_ + std::to_string(n));
  configure_security();

  for (const auto& placement : options_.nodes)
    nodes_.emplace_back(installation_, configure_next(placement)).launch();
  for (const Node& node : nodes_) node.wait_until_listening(stop);
  settle_as(with_default_login(access()), stop);
  if (options_.password) replace_default_login(nodes_.front(), stop);
}

void Cluster::configure_security() {
  if (options_.password) {
    common_.access.user = our_user;
    common_.access.password = generate_password();
    common_.settings.merge(password_settings());
    // Every node keeps the login, so that it works whichever others are down.
    common_.properties.emplace("cassandra.system_auth.default_rf", std::to_string(options_.nodes.size()));
    common_.settings.insert(
        {{"auth_write_consistency_level", "ALL"}, {"auth_read_consistency_level", "ONE"}});
  }
  if (options_.tls != Tls::off) {
    common_.access.ca_file = authority_.emplace(common_.directory / "tls").identity().certificate;
  }
  if (options_.tls == Tls::mutual) {
    const Identity client = authority_->issue_to_client("client");
    common_.access.certificate_file = client.certificate;
    common_.access.key_file = client.key;
  }
}

NodeConfig Cluster::configure_next(const Placement& placement) const {
  NodeConfig config = common_;
  config.directory /= fmt::format("node{}", size() + 1);
  config.access.host = subnet_ + std::to_string(size() + 1);
  config.placement = placement;
  config.bootstrap = size() >= options_.nodes.size();
  if (options_.nodetool) config.jmx_port = free_port();

  // Otherwise the node draws its own tokens, of whatever kind its partitioner has.
  if (config.settings.at("num_tokens") == "1" && !config.bootstrap &&
      !config.settings.contains("partitioner")) {
    config.settings.emplace("initial_token", fmt::format("'{}'", balanced_token(options_.nodes, size())));
  }
  if (authority_) {
    config.settings.emplace("client_encryption_options",
                            client_encryption(authority_->issue_to_server(config.access.host),
                                              authority_->identity(), options_.tls));
  }
  return config;
}

void Cluster::start(const std::stop_token& stop) {
  for (Node& node : nodes_) node.launch();
  for (const Node& node : nodes_) node.wait_until_ready(stop);
  settle(stop);
}

void Cluster::stop() const {
  std::vector<std::jthread> stopping;
  stopping.reserve(size());
  for (const Node& node : nodes_) stopping.emplace_back([&node] { node.stop(); });
}

void Cluster::settle(const std::stop_token& stop) const {
  settle_as(access(), stop);
}

void Cluster::settle_as(const Access& login, const std::stop_token& stop) const {
  std::vector<const Node*> running;
  for (const Node& node : nodes_) {
    if (node.running()) running.push_back(&node);
  }
  if (running.empty()) return;
  running.front()->wait_until(
      "agree with its peers", std::chrono::minutes(2), [&] { return in_agreement(running, login); }, stop);
}

Node& Cluster::add_node(const Placement& placement) {
  Node& node = nodes_.emplace_back(installation_, configure_next(placement));
  node.start();
  settle();
  return node;
}

}  // namespace onehop::node
