#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "onehop/proto_v4/server_error.hpp"

namespace onehop::net {

enum class Failure {
  unavailable,    // no node could take the request, or too few replicas are up
  overloaded,     // the cluster, or our queue to it, is full
  timeout,        // a write may still be applied
  failed,         // a node or replica reported an internal failure
  rejected,       // the statement is at fault, and would fail anywhere
  misconfigured,  // a wrong password, certificate, data centre or partitioner: waiting will not help
};

// Its message may quote Cassandra's, and so CQL and keys.
class Error : public std::runtime_error {
 public:
  Error(Failure kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  explicit Error(const cql::ServerError& error);

  Failure kind() const { return kind_; }
  // Present if the error is Cassandra's own.
  std::optional<cql::ErrorCode> code() const { return code_; }

 private:
  Failure kind_;
  std::optional<cql::ErrorCode> code_;
};

}  // namespace onehop::net
