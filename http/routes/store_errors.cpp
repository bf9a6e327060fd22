#include "onehop/http/routes/store_errors.hpp"

#include "onehop/store/error.hpp"

namespace onehop::http {

std::optional<Problem> translate_store_error(const std::exception_ptr& exception) {
  const std::optional<store::Error> error = store::explain(exception);
  if (!error) return std::nullopt;

  const auto problem = [&](int status, std::string_view type) {
    return Problem(status, type, error->what());
  };
  using enum store::Failure;
  switch (error->kind()) {
    case bad_name: return problem(400, "bad-name");
    case bad_id: return problem(400, "bad-id");
    case bad_cursor: return problem(400, "bad-cursor");
    case bad_key: return problem(400, "bad-key");
    case no_such_index: return problem(404, "no-such-index");
    case index_full: return problem(409, "index-full");
    case wrong_hash: return problem(400, "wrong-hash");
    case too_large: return problem(413, "too-large");
    case too_slow: return problem(408, "upload-too-slow");
    case busy: return problem(503, "overloaded");
    case forbidden: return problem(403, "mailbox-forbidden");
    case no_such_mailbox: return problem(404, "no-such-mailbox");
    case no_such_message: return problem(404, "no-such-message");
    case no_such_attachment: return problem(404, "no-such-attachment");
    case too_many_mailboxes: return problem(409, "too-many-mailboxes");
    case too_broad: return problem(400, "query-too-broad");
    case backlog: return problem(503, "sealing-behind");
    case bad_contact: return problem(400, "bad-field");
    case too_many_contacts: return problem(409, "too-many-contacts");
    case sync_expired: return problem(410, "sync-expired");
    case legacy_refused: return problem(409, "legacy-refused");
    case legacy_unavailable: return problem(503, "legacy-unavailable");
    case legacy_misconfigured: return problem(503, "legacy-misconfigured");
    case damaged: return problem(500, "damaged-content");
    case database_error:
    case misconfigured: return problem(500, "cassandra-refused");
    case unavailable: return problem(503, "cassandra-unavailable");
    case overloaded: return problem(503, "cassandra-overloaded");
    case clock_skew: return problem(503, "clock-skew");
    case newer_schema: return problem(503, "newer-schema");
    case timeout: return problem(504, "cassandra-timeout");
  }
  return std::nullopt;
}

}  // namespace onehop::http
