#include "onehop/store/contacts/outbox.hpp"

#include "onehop/store/parallel.hpp"

namespace onehop::store::contacts {
namespace {

constexpr int changes_per_step = 500;
constexpr int users_per_step = 1000;
constexpr std::size_t users_at_once = 4;

}  // namespace

Task<> Outbox::mirror(const std::string& user) {
  for (bool more = true; more;) {
    const Instant fresh_until = Clock::now() + longest_flight;
    const SqlResult pending = co_await legacy_.run(R"(
        SELECT sequence, time, id, encode(effect, 'hex') FROM $.changes
        WHERE owner = $1 AND pending ORDER BY sequence LIMIT $2)",
                                                   {user, std::to_string(changes_per_step)});
    std::vector<Change> changes;
    SqlValues sequences;
    for (int row = 0; row < pending.rows(); ++row) {
      Change& change = changes.emplace_back(Legacy::change_of(pending, row));
      if (!pending.is_null(row, 3))
        change.effect = Effect::unpack(change.id, *from_hex(pending.text(row, 3)));
      sequences.emplace_back(pending.text(row, 0));
    }
    if (changes.empty()) co_return;
    co_await journal_.apply(user, changes, fresh_until);
    // The locks are taken in order, because another instance may be doing the same.
    co_await legacy_.run(R"(
        UPDATE $.changes SET pending = false, effect = NULL WHERE owner = $1 AND sequence IN (
          SELECT sequence FROM $.changes WHERE owner = $1 AND sequence = ANY ($2) ORDER BY sequence FOR UPDATE))",
                         {user, sql_array(sequences)});
    more = pending.rows() == changes_per_step;
  }
}

Task<> Outbox::mirror_all() {
  for (std::vector<std::string> users{""}; !users.empty();) {
    const SqlResult page = co_await legacy_.run(
        "SELECT DISTINCT owner FROM $.changes WHERE pending AND owner > $1 ORDER BY owner LIMIT $2",
        {users.back(), std::to_string(users_per_step)});
    users.clear();
    for (int row = 0; row < page.rows(); ++row) users.emplace_back(page.text(row, 0));
    co_await in_parallel(users_at_once, users.size(), [&](std::size_t i) { return mirror(users[i]); });
  }
}

// A user's last change waits for Cassandra however old it is, so that the numbers go on from it there.
Task<> Outbox::forget_before(net::WriteTime oldest) {
  co_await legacy_.run(R"(
      DELETE FROM $.changes WHERE ctid = ANY (ARRAY (
        SELECT c.ctid FROM $.changes c JOIN $.heads h USING (owner)
        WHERE c.time < $1 AND effect IS NULL AND (NOT pending OR c.sequence < h.sequence) LIMIT 100000)))",
                       {std::to_string(oldest.time_since_epoch().count())});
}

}  // namespace onehop::store::contacts
