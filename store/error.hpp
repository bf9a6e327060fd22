#pragma once

#include <exception>
#include <optional>
#include <stdexcept>
#include <string>

namespace onehop::store {

enum class Failure {
  bad_name,
  bad_id,
  bad_cursor,
  bad_key,
  no_such_index,
  index_full,
  wrong_hash,
  too_large,
  too_slow,
  busy,
  forbidden,
  no_such_mailbox,
  no_such_message,
  no_such_attachment,
  too_many_mailboxes,
  too_broad,  // a query, whose answer would pass a limit
  backlog,    // of points that wait to be sealed
  bad_contact,
  too_many_contacts,
  sync_expired,    // the changes since then are no longer kept
  legacy_refused,  // a constraint or type of the legacy table
  legacy_unavailable,
  legacy_misconfigured,
  unavailable,
  overloaded,
  timeout,
  clock_skew,
  newer_schema,
  damaged,         // stored bytes fail their check, or a part of them is missing
  database_error,  // the details are in the log
  misconfigured,   // only at the start
};

// Its message is fit for a client: it never quotes CQL.
class Error : public std::runtime_error {
 public:
  Error(Failure kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  Failure kind() const { return kind_; }

 private:
  Failure kind_;
};

// A store's methods also let the CQL client's errors through. This words either kind for a client, and gives
// nothing for any other exception.
std::optional<Error> explain(const std::exception_ptr& exception);

}  // namespace onehop::store
