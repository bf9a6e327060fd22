#pragma once

#include "onehop/async/scope.hpp"
#include "onehop/net/node.hpp"
#include "onehop/net/work.hpp"

namespace onehop::net {

// Cassandra quotes keys and values in its errors, warnings and traces. This keeps what precedes the first
// place where one could stand.
std::string_view without_values(std::string_view message);

// Writes a line for each attempt at a statement while the switch is on, and Cassandra's warnings always.
class StatementLog {
 public:
  StatementLog(const StatementLogSwitch& setting, async::Scope& scope) : setting_(setting), scope_(scope) {}

  bool enabled() const {
    return setting_.level.load(std::memory_order_relaxed) != StatementLogSwitch::Level::off;
  }
  // A trace costs the cluster several writes, so only a few requests at a time get one.
  bool claim_trace(Instant now);

  struct Attempt {
    const Work& work;
    cql::Consistency consistency;
    const Node& node;
    Duration time;
  };
  void answered(const Attempt& attempt, cql::Response& response);
  void ended(const Attempt& attempt, std::string_view outcome) const;

  void warn(const std::vector<std::string>& warnings);

 private:
  Task<> show_trace(std::shared_ptr<Connection> connection, cql::Uuid id);
  std::string_view shown(std::string_view message) const {
    return setting_.values ? message : without_values(message);
  }

  const StatementLogSwitch& setting_;
  async::Scope& scope_;
  Instant next_trace_;
  Instant next_warning_;
};

}  // namespace onehop::net
