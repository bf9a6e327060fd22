#pragma once

#include "onehop/store/series/log.hpp"

namespace onehop::store::series {

// Another sealer has taken the shard over.
struct ClaimLost : std::runtime_error {
  ClaimLost() : std::runtime_error("another instance has taken over the sealing of a shard") {}
};

// A sealer's hold on a shard's row of `series_shards`, which only conditional writes change.
//
// The hold runs out, so it only saves sealers from repeating each other's work. What makes them safe is the
// stamp: each claim's is greater than the last, and is the timestamp of all that the sealer writes. One that
// stalls and wakes up later cannot undo the work of its successor.
class Claim {
 public:
  struct State {
    std::optional<net::WriteTime> stamp;
    std::optional<net::WriteTime> held_until;
    std::optional<Epoch> frozen;
    std::optional<Epoch> sealed;
    std::optional<net::WriteTime> committed;  // the stamp of the last seal that finished
    std::optional<std::int32_t> series;       // that it sealed

    bool interrupted() const { return frozen > sealed; }
  };

  Claim(Database& database, const net::RequestOptions& level) : database_(database), level_(level) {}

  Task<State> peek(Shard shard) const;
  // Gives the shard's state, or nothing if another holds it.
  Task<std::optional<State>> take(Shard shard);
  net::WriteTime stamp() const { return stamps_[shard_]; }
  net::RequestOptions stamped() const { return {.consistency = level_.consistency, .timestamp = stamp()}; }

  // These throw ClaimLost. Call keep() often; it writes only now and then.
  Task<> confirm();
  Task<> keep();
  Task<> freeze(Epoch last);
  Task<> commit(Epoch last, std::size_t series);
  Task<> release();

 private:
  net::WriteTime extended();
  Task<> require(net::BoundConditionalWrite write) const;

  Database& database_;
  const net::RequestOptions& level_;
  Shard shard_ = 0;
  std::array<net::WriteTime, shard_count> stamps_{};  // our latest, so that we need not wait for ourselves
  Instant renew_at_;

  Query<State(Shard)> select_{
      database_,
      "SELECT stamp, held_until, frozen, sealed, committed, series FROM $.series_shards WHERE shard = ?"};
  ConditionalWrite<net::WriteTime, net::WriteTime, Shard, cql::Nullable<net::WriteTime>> take_{
      database_, "UPDATE $.series_shards SET stamp = ?, held_until = ? WHERE shard = ? IF stamp = ?"};
  ConditionalWrite<net::WriteTime, Shard, net::WriteTime> hold_{
      database_, "UPDATE $.series_shards SET held_until = ? WHERE shard = ? IF stamp = ?"};
  ConditionalWrite<Epoch, net::WriteTime, Shard, net::WriteTime> freeze_{
      database_, "UPDATE $.series_shards SET frozen = ?, held_until = ? WHERE shard = ? IF stamp = ?"};
  ConditionalWrite<Epoch, net::WriteTime, std::int32_t, Shard, net::WriteTime> commit_{
      database_,
      "UPDATE $.series_shards SET sealed = ?, committed = ?, series = ? WHERE shard = ? IF stamp = ?"};
};

}  // namespace onehop::store::series
