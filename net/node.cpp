#include "onehop/net/node.hpp"

#include <spdlog/spdlog.h>

#include "onehop/net/backoff.hpp"

namespace onehop::net {
namespace {

constexpr Duration silent_after = std::chrono::milliseconds(50);
constexpr Duration unresponsive_after = std::chrono::seconds(1);

}  // namespace

std::string_view name(NodeState state) {
  constexpr std::string_view names[] = {"up", "silent", "unresponsive", "down"};
  return names[static_cast<std::size_t>(state)];
}

void Node::describe(NodeInfo info, std::string tls_identity, std::string_view local_dc) {
  info_ = std::move(info);
  tls_identity_ = std::move(tls_identity);
  in_local_dc_ = info_.dc == local_dc;
  on_local_rack_ = in_local_dc_ && info_.rack == options_.local_rack;
}

Task<> Node::maintain(std::shared_ptr<Node> node) {
  Backoff backoff;
  std::string trouble;
  while (!node->closed_) {
    try {
      co_await node->fill_pool();
      if (!std::exchange(trouble, {}).empty())
        spdlog::info("connected to {}", node->info_.address.to_string());
      const Instant filled = Clock::now();
      while (node->pool_.size() == node->options_.connections_per_node) {
        co_await node->alarm_.sleep_for(std::chrono::hours(1));
      }
      backoff.connection_lasted(Clock::now() - filled);
    } catch (const Error& error) {
      if (!node->closed_ && std::exchange(trouble, error.what()) != error.what()) spdlog::warn("{}", trouble);
    }
    node->tried_ = true;
    co_await node->alarm_.sleep_for(backoff.next());
  }
}

Task<> Node::fill_pool() {
  for (auto missing = options_.connections_per_node - pool_.size(); missing > 0; --missing) {
    const auto connection = co_await Connection::open(info_.address, options_.connection, tls_identity_);
    if (closed_) connection->close();
    if (connection->closed()) co_return;
    connection->on_close = [this] { forget_closed(); };
    if (pool_.empty()) state_ = NodeState::up;
    pool_.push_back(connection);
    ++connections_opened_;
    tried_ = true;
  }
}

void Node::forget_closed() {
  std::erase_if(pool_, [this](const std::shared_ptr<Connection>& connection) {
    if (connection->closed() && !closed_) {
      spdlog::warn("lost a connection to {}: {}", info_.address.to_string(), connection->closed()->what());
    }
    return connection->closed().has_value();
  });
  alarm_.ring();
}

void Node::close() {
  closed_ = true;
  alarm_.ring();
  for (const auto& connection : std::exchange(pool_, {})) connection->close();
}

void Node::check() {
  alarm_.ring();
  for (const auto& connection : pool_) connection->probe(Clock::now());
}

void Node::tick(Instant now) {
  Duration silence{};
  for (const auto& connection : std::vector(pool_)) {
    connection->tick(now);
    if (!connection->closed()) silence = std::max(silence, connection->silence(now));
  }
  state_ = silence > unresponsive_after ? NodeState::unresponsive
           : silence > silent_after     ? NodeState::silent
                                        : NodeState::up;
}

const std::shared_ptr<Connection>& Node::connection() const {
  static const std::shared_ptr<Connection> none;
  const std::shared_ptr<Connection>* best = &none;
  for (const auto& candidate : pool_) {
    if (candidate->usable() && (!*best || candidate->in_flight() < (*best)->in_flight())) best = &candidate;
  }
  return *best;
}

NodeStatus Node::status() const {
  NodeStatus status{.info = info_,
                    .state = state(),
                    .connections = pool_.size(),
                    .requests = requests_,
                    .connections_opened = connections_opened_,
                    .read_latency = latency(true),
                    .write_latency = latency(false)};
  for (const auto& connection : pool_) {
    status.in_flight += connection->in_flight() - connection->orphans();
    status.orphans += connection->orphans();
  }
  return status;
}

}  // namespace onehop::net
