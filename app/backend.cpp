#include "onehop/app/backend.hpp"

#include "onehop/async/offload.hpp"

namespace onehop::app {

Backend::Backend(Executor executor, Config& config)
    : instance_(config.store),
      session_(executor, choose_cluster(config)),
      housekeeper_(session_, instance_) {}

const net::SessionOptions& Backend::choose_cluster(Config& config) {
  net::SessionOptions& options = config.cassandra;
  if (options.contact_points.empty()) {
    const node::Access& access = private_node_.emplace(config.private_node).access();
    options.contact_points = {{access.host, access.port}};
    options.connection.user = access.user;
    options.connection.password = access.password;
  }
  return options;
}

Task<> Backend::open() {
  if (private_node_) {
    co_await async::offload(instance_.cpu_pool.get_executor(),
                            [this] { private_node_->wait_until_ready(closing_.get_token()); });
  }
  stage_ = Stage::connecting;
  co_await session_.connect();
  stage_ = Stage::opening_keyspace;
  co_await housekeeper_.start();
  stage_ = Stage::open;
}

Task<> Backend::close() {
  closing_.request_stop();
  co_await housekeeper_.stop();
  co_await session_.close();
}

std::string Backend::trouble() const {
  switch (stage_) {
    case Stage::starting_node: return "the private node is starting";
    case Stage::connecting: return session_.trouble().empty() ? "connecting" : session_.trouble();
    case Stage::opening_keyspace: return "opening the keyspace";
    case Stage::open: break;
  }
  return {};
}

}  // namespace onehop::app
