#include "onehop/node/agreement.hpp"

#include <algorithm>
#include <set>

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "onehop/node/files.hpp"
#include "onehop/node/log.hpp"

namespace onehop::node {
namespace {

using Nodes = std::span<const Node* const>;

// Those rows of a SELECT JSON that are about one of the nodes and have every value.
std::set<std::string> complete_rows(const std::vector<std::string>& rows, Nodes nodes) {
  std::set<std::string> kept;
  for (const auto& row : rows) {
    const auto is_subject = [&](const Node* node) {
      return absl::StrContains(row, '"' + node->address() + '"');
    };
    if (std::ranges::any_of(nodes, is_subject) && !absl::StrContains(row, "null")) kept.insert(row);
  }
  return kept;
}

// No table shows the failure detector's verdict.
bool sees_all_alive(const Node& observer, Nodes nodes) {
  const auto log = read_file(observer.log());
  return std::ranges::all_of(nodes, [&](const Node* peer) {
    return peer == &observer || sees_alive(log, fmt::format("{}:{}", peer->address(), peer->storage_port()));
  });
}

}  // namespace

bool in_agreement(Nodes nodes, Access login) {
  const auto all_alive = [&] {
    return std::ranges::all_of(nodes, [&](const Node* node) { return sees_all_alive(*node, nodes); });
  };
  if (!all_alive()) return false;

  std::set<std::string> gossip;  // One row per node, if all have heard the same of it.
  std::set<std::string> schemas;
  for (const Node* node : nodes) {
    login.host = node->address();
    const auto peers = login.query("SELECT JSON peer, native_address, rack, tokens FROM system.peers_v2");
    auto heard = complete_rows(
        login.query(
            "SELECT JSON address, generation, status_with_port, rpc_ready FROM system_views.gossip_info"),
        nodes);
    if (complete_rows(peers, nodes).size() != nodes.size() - 1 || heard.size() != nodes.size()) return false;
    gossip.merge(heard);
    schemas.insert(login.query("SELECT schema_version FROM system.local").at(0));
  }
  // Once more, because a node that has only now heard of a restart takes that peer for down.
  return gossip.size() == nodes.size() && schemas.size() == 1 && all_alive();
}

}  // namespace onehop::node
