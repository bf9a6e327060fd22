#include "onehop/net/error.hpp"

namespace onehop::net {
namespace {

Failure kind_of(const cql::ServerError& error) {
  using enum cql::ErrorCode;
  switch (error.code) {
    case unavailable:
    case bootstrapping: return Failure::unavailable;
    case overloaded: return Failure::overloaded;
    case read_timeout:
    case write_timeout: return Failure::timeout;
    case bad_credentials:
      // A node that cannot reach the replicas of system_auth uses the same code as for a wrong password.
      return error.message.starts_with("Unable to perform") ? Failure::unavailable : Failure::misconfigured;
    case syntax:
    case unauthorized:
    case invalid:
    case config:
    case already_exists:
    case function_failure: return Failure::rejected;
    default: return Failure::failed;
  }
}

}  // namespace

Error::Error(const cql::ServerError& error)
    : std::runtime_error(error.message), kind_(kind_of(error)), code_(error.code) {}

}  // namespace onehop::net
