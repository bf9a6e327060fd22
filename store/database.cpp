#include "onehop/store/database.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace onehop::store {

std::string Database::qualify(std::string_view text) const {
  return boost::replace_all_copy(std::string(text), "$.", fmt::format(R"("{}".)", instance.options.keyspace));
}

std::string Database::trouble() const {
  if (std::string reason = session.trouble(); !reason.empty()) return reason;
  const net::Topology& topology = *session.topology();
  const auto* keyspace = topology.keyspace(instance.options.keyspace);
  if (keyspace == nullptr) return fmt::format("keyspace {} does not exist", instance.options.keyspace);

  const auto replicas = std::ranges::count_if(keyspace->placement->replicas(0),
                                              [&](auto node) { return topology.nodes[node]->in_local_dc(); });
  const auto answering = std::ranges::count_if(topology.nodes, [](const auto& node) {
    return node->in_local_dc() && node->state() < net::NodeState::unresponsive;
  });
  if (answering > replicas / 2) return {};
  return fmt::format("a quorum needs {} nodes of data centre {}, and only {} answer", replicas / 2 + 1,
                     topology.local_dc, answering);
}

}  // namespace onehop::store
