#pragma once

#include "onehop/net/statements.hpp"
#include "onehop/store/cache.hpp"
#include "onehop/store/instance.hpp"
#include "onehop/store/stats.hpp"

namespace onehop::store {

// One thread's access to the keyspace, and what its stores share.
struct Database {
  Database(net::Session& own_session, Instance& shared)
      : session(own_session), instance(shared), cache(shared.options.cache_size / shared.options.threads) {}

  // In a statement's text, "$." stands for the keyspace.
  std::string qualify(std::string_view text) const;

  // The timestamp of a write. Throws Error if this instance must not write.
  net::WriteTime write_time() const {
    // Checked first, because timestamps never go back: one from a wrong clock would outlast its correction.
    instance.check_writable(session.timestamps().now());
    return session.timestamps().next();
  }

  // Why requests cannot be served. Empty if enough local nodes answer to form a quorum.
  std::string trouble() const;

  const Terms& terms() const { return instance.options.terms; }

  net::Session& session;
  Instance& instance;
  Cache cache;
  Stats stats;
  // How many more requests the thread's windows may have in flight, beyond one each (see window.hpp).
  std::size_t window_allowance = 256;
};

template <class Signature>
struct Query : net::Query<Signature> {
  Query(const Database& database, std::string_view text)
      : net::Query<Signature>(database.session, database.qualify(text)) {}
};

// Every plain write of a store is idempotent.
template <class... Args>
struct Write : net::Write<Args...> {
  Write(const Database& database, std::string_view text)
      : net::Write<Args...>(database.session, database.qualify(text), net::Idempotent::yes) {}
};

template <class... Args>
struct ConditionalWrite : net::ConditionalWrite<Args...> {
  ConditionalWrite(const Database& database, std::string_view text)
      : net::ConditionalWrite<Args...>(database.session, database.qualify(text)) {}
};

}  // namespace onehop::store
