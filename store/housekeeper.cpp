#include "onehop/store/housekeeper.hpp"

#include <spdlog/spdlog.h>

#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

constexpr Duration usual_pause = std::chrono::seconds(1);
constexpr int polls_per_lease = 4;

}  // namespace

Housekeeper::Housekeeper(net::Session& session, Instance& instance)
    : database_(session, instance), scope_(session.executor()) {}

Task<> Housekeeper::start() {
  for (std::string trouble;; co_await async::sleep_for(usual_pause / 4)) {
    try {
      co_await schema_.open();
      co_await check_cluster();
      co_await poll_deletes();
      break;
    } catch (const net::Error& error) {
      if (error.kind() == net::Failure::rejected) {
        throw Error(Failure::misconfigured,
                    fmt::format("cannot use keyspace '{}': {}; change the keyspace or the user's rights",
                                database_.instance.options.keyspace, error.what()));
      }
      if (std::exchange(trouble, error.what()) != error.what())
        spdlog::info("waiting for Cassandra: {}", trouble);
    }
  }
  scope_.spawn(repeat(&Housekeeper::poll_deletes, database_.terms().lease / polls_per_lease));
  scope_.spawn(repeat(&Housekeeper::replay_deletes, usual_pause));
  scope_.spawn(repeat(&Housekeeper::check_cluster, usual_pause));
}

Task<> Housekeeper::stop() {
  scope_.cancel();
  co_await scope_.join();
}

// A chore that fails leaves things on the safe side: a lapsed view, or a slot that is still pending.
Task<> Housekeeper::repeat(Chore chore, Duration pause) {
  for (;;) {
    co_await async::sleep_for(pause);
    try {
      co_await (this->*chore)();
    } catch (const std::exception& error) {
      spdlog::debug("housekeeping will try again: {}", net::without_values(error.what()));
    }
  }
}

Task<> Housekeeper::check_cluster() {
  net::Session& session = database_.session;
  Instance& instance = database_.instance;
  const Duration skew = co_await session.measure_clock_skew();
  instance.record_clock_skew(session.timestamps().now(), skew);
  instance.record_schema_version(co_await schema_.stored_version());
  try {
    instance.check_writable(session.timestamps().now());
    if (!std::exchange(writable_, true)) spdlog::info("accepting writes again");
  } catch (const Error& error) {
    if (std::exchange(writable_, false)) spdlog::error("refusing writes: {}", error.what());
  }
}

}  // namespace onehop::store
