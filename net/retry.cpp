#include "onehop/net/retry.hpp"

namespace onehop::net {

bool concerns_replicas(const cql::ServerError& error) {
  return std::holds_alternative<cql::Shortfall>(error.detail);
}

Verdict judge(const Setback& setback) {
  const Verdict elsewhere_if_safe =
      setback.idempotent || !setback.written ? Verdict::next_node : Verdict::fail;
  if (setback.error == nullptr) return elsewhere_if_safe;

  // One more try finds a coordinator with a fresher view of the cluster. Further ones would only add load.
  if (concerns_replicas(*setback.error) && setback.replica_retries > 0) return Verdict::fail;

  const auto* shortfall = std::get_if<cql::Shortfall>(&setback.error->detail);
  using enum cql::ErrorCode;
  switch (setback.error->code) {
    case bootstrapping: return Verdict::next_node;  // The coordinator refused before it did anything.
    case unavailable:
      // Likewise, except that a conditional write may have been accepted before replicas went missing.
      return setback.conditional ? elsewhere_if_safe : Verdict::next_node;

    case read_timeout:
      // Enough replicas are alive, and the one that was asked for the data will not be asked again.
      if (setback.idempotent && shortfall != nullptr && shortfall->available >= shortfall->required &&
          !shortfall->data_present) {
        return Verdict::same_node;
      }
      return Verdict::fail;

    case write_timeout:
      // The batch log goes to only two nodes, and the coordinator now knows to choose others.
      return setback.idempotent && shortfall != nullptr && shortfall->write_type == "BATCH_LOG"
                 ? Verdict::same_node
                 : Verdict::fail;

    case read_failure:  // A replica that is shutting down fails what it was sent.
    case write_failure:
    case overloaded:
    case server:
    case truncate_failure: return elsewhere_if_safe;

    default: return Verdict::fail;  // The statement is at fault.
  }
}

}  // namespace onehop::net
