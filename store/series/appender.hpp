#pragma once

#include "onehop/store/coalescer.hpp"
#include "onehop/store/series/log.hpp"

namespace onehop::store::series {

// One thread's writing end of the log. Requests that wait for the same shard share its rows.
class Appender {
 public:
  Appender(Database& database, std::size_t max_backlog);

  // Throws Error if sealing is too far behind.
  Task<> check_room(Shard shard);
  Task<> append(Shard shard, const Entries& entries);

 private:
  // What this thread knows of a shard.
  struct View {
    Instant valid_until{};
    std::int64_t backlog = 0;

    Epoch epoch = 0;  // the latest that it wrote to
    std::int64_t points = 0;
    std::optional<std::int64_t> announced{};  // of those points, in `series_epochs`
  };

  Task<> refresh(Shard shard);
  Task<> append_together(Shard shard, std::span<const Entries* const> group);
  Task<> announce(Shard shard, Epoch epoch, std::int64_t points);

  Database& database_;
  Calendar calendar_{database_.terms()};
  Log log_{database_};
  std::int64_t max_backlog_;  // of one shard
  std::int64_t writer_;       // keeps apart the rows of instances that choose the same microsecond
  std::array<View, shard_count> views_;
  Coalescer<Shard, const Entries> trips_;
  std::int64_t& repeats_ = database_.stats.counter(
      "series_appends_repeated_total", "Appends to the log that were acknowledged too late to count.");

  Write<std::int64_t, Shard, Epoch, std::int64_t> insert_epoch_{
      database_, "UPDATE $.series_epochs SET points = ? WHERE shard = ? AND epoch = ? AND writer = ?"};
  Write<Bytes, Shard, Epoch, net::WriteTime, std::int64_t, std::int32_t> insert_row_{database_, R"(
      UPDATE $.series_log SET data = ?
      WHERE shard = ? AND epoch = ? AND time = ? AND writer = ? AND part = ?)"};
};

}  // namespace onehop::store::series
