#pragma once

#include "onehop/store/database.hpp"

namespace onehop::store::contacts {

// Sends writes as one batch, which is logged where that can work. The batch log needs two other nodes to
// answer, so one dead node of three would fail every logged batch until gossip has noticed. Callers therefore
// must not depend on the log: it only shortens the time for which a failed write shows in part.
inline Task<> write_together(Database& database, std::vector<net::BoundWrite> writes,
                             net::RequestOptions options = {}) {
  const auto send = [&](cql::BatchType type) {
    net::Batch batch(type);
    for (const net::BoundWrite& write : writes) batch.add(write);
    return std::move(batch).run(options);
  };
  const auto is_well = [](const auto& node) {
    return !node->in_local_dc() || node->state() == net::NodeState::up;
  };
  if (std::ranges::all_of(database.session.topology()->nodes, is_well)) {
    try {
      co_await send(cql::BatchType::logged);
      co_return;
    } catch (const net::Error& error) {
      if (!error.code() || error.kind() == net::Failure::rejected) throw;
    }
  }
  co_await send(cql::BatchType::unlogged);
}

}  // namespace onehop::store::contacts
