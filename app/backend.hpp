#pragma once

#include <optional>
#include <stop_token>

#include "onehop/app/config.hpp"
#include "onehop/store/housekeeper.hpp"

namespace onehop::app {

// What every command needs before it can use a store: the private node if no cluster is configured, the
// keyspace, and the housekeeping.
class Backend {
 public:
  // Starts the private node in the background, and points `config` at it.
  Backend(Executor executor, Config& config);

  // Waits for Cassandra for as long as it takes. Throws what the operator must change.
  Task<> open();
  // Also ends an open() that has been cancelled.
  Task<> close();

  store::Instance& instance() { return instance_; }
  // What open() is waiting for. Empty once it has ended.
  std::string trouble() const;

 private:
  enum class Stage { starting_node, connecting, opening_keyspace, open };

  const net::SessionOptions& choose_cluster(Config& config);

  std::optional<node::PrivateNode> private_node_;
  std::stop_source closing_;
  store::Instance instance_;
  net::Session session_;
  store::Housekeeper housekeeper_;
  Stage stage_ = Stage::starting_node;
};

}  // namespace onehop::app
