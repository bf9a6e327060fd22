#include "onehop/net/ring.hpp"

#include <algorithm>
#include <charconv>

namespace onehop::net {
namespace {

using Index = Placement::Index;

bool has_class(const Replication& replication, std::string_view name) {
  const auto strategy = replication.find("class");
  return strategy != replication.end() && strategy->second.ends_with(name);
}

// 0 for what is not a plain number, such as the "3/1" of transient replication.
int factor(const Replication& replication, const std::string& key) {
  const auto option = replication.find(key);
  if (option == replication.end()) return 0;
  const char* end = option->second.data() + option->second.size();
  int value = 0;
  return std::from_chars(option->second.data(), end, value).ptr == end ? value : 0;
}

// What a walk round the ring still has to find among a group of nodes.
struct Quota {
  int replicas = 0;
  int rack_repeats = 0;  // how many of them may be on a rack that already has one
};

// NetworkTopologyStrategy has a group per data centre. SimpleStrategy is the same walk over a single group
// that ignores racks.
class Walker {
 public:
  Walker(std::span<const NodeInfo> nodes, const Replication& replication)
      : group_(nodes.size()), rack_(nodes.size()) {
    const bool by_dc = uses_data_centres(replication);
    if (!by_dc && !has_class(replication, "SimpleStrategy")) return;

    std::map<std::string, std::vector<Index>> groups;
    for (Index node = 0; node < nodes.size(); ++node) {
      groups[by_dc ? nodes[node].dc : "replication_factor"].push_back(node);
    }
    for (const auto& [name, members] : groups) {
      std::map<std::string, Index> racks;  // each known by its first node
      for (const Index node : members) {
        group_[node] = quotas_.size();
        rack_[node] = racks.try_emplace(by_dc ? nodes[node].rack : "", node).first->second;
      }
      const int wanted = factor(replication, name);
      quotas_.push_back(
          {std::min(wanted, static_cast<int>(members.size())), wanted - static_cast<int>(racks.size())});
      total_ += std::max(quotas_.back().replicas, 0);
    }
  }

  // `owners` has the node of each token, in ring order.
  std::vector<Index> replicas(std::span<const Index> owners, std::size_t start) const {
    std::vector<Quota> quotas = quotas_;
    std::vector<Index> found;
    for (std::size_t step = 0; step < owners.size() && found.size() < total_; ++step) {
      const Index node = owners[(start + step) % owners.size()];
      Quota& quota = quotas[group_[node]];
      if (quota.replicas <= 0 || std::ranges::count(found, node) > 0) continue;
      if (std::ranges::any_of(found, [&](Index other) { return rack_[other] == rack_[node]; })) {
        if (quota.rack_repeats <= 0) continue;
        --quota.rack_repeats;
      }
      --quota.replicas;
      found.push_back(node);
    }
    return found;
  }

 private:
  std::vector<std::size_t> group_;
  std::vector<Index> rack_;
  std::vector<Quota> quotas_;
  std::size_t total_ = 0;
};

}  // namespace

bool uses_data_centres(const Replication& replication) {
  return has_class(replication, "NetworkTopologyStrategy");
}

Placement::Placement(std::span<const NodeInfo> nodes, const Replication& replication) {
  std::map<Token, Index> ring;
  for (Index node = 0; node < nodes.size(); ++node) {
    for (const Token token : nodes[node].tokens) ring.emplace(token, node);
  }
  std::vector<Index> owners;
  for (const auto& [token, node] : ring) {
    range_ends_.push_back(token);
    owners.push_back(node);
  }
  const Walker walker(nodes, replication);
  for (std::size_t range = 0; range < owners.size(); ++range)
    replicas_.push_back(walker.replicas(owners, range));
}

std::span<const Index> Placement::replicas(Token token) const {
  if (replicas_.empty()) return {};
  const auto end = std::ranges::lower_bound(range_ends_, token);
  return end == range_ends_.end() ? replicas_.front() : replicas_[end - range_ends_.begin()];
}

double Placement::ownership(Index node) const {
  double share = 0;
  for (std::size_t range = 0; range < replicas_.size(); ++range) {
    if (std::ranges::count(replicas_[range], node) == 0) continue;
    const Token start = range == 0 ? range_ends_.back() : range_ends_[range - 1];
    const std::uint64_t width =
        static_cast<std::uint64_t>(range_ends_[range]) - static_cast<std::uint64_t>(start);
    share += width == 0 ? 1 : static_cast<double>(width) / 0x1p64;
  }
  return share;
}

}  // namespace onehop::net
