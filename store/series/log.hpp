// The log: where points are from their acknowledgement until they are sealed.
//
// Series are hashed into shards, and time is cut into epochs. A partition is one shard's epoch, and its rows,
// each with the entries of many series, are in the order in which they were appended.
//
// Nobody has to close an epoch. An append counts only if Cassandra acknowledges it within a time limit, and
// is otherwise made again. So a little after an epoch's end it has all the rows that count: it can be sealed,
// and until then cached.
#pragma once

#include "onehop/store/database.hpp"
#include "onehop/store/series/entries.hpp"

namespace onehop::store::series {

using Epoch = std::int64_t;

// All follow from the keyspace's terms, so that its instances agree on them.
struct Calendar {
  Duration append_limit() const { return 3 * terms.lease; }
  Duration epoch_length() const { return 5 * terms.lease; }

  Epoch epoch_at(net::WriteTime time) const { return time.time_since_epoch() / epoch_length(); }
  Epoch last_closed(net::WriteTime now) const {
    return (now.time_since_epoch() - append_limit() - terms.between_instances()) / epoch_length() - 1;
  }

  const Terms& terms;
};

inline Time to_time(net::WriteTime time) {
  return std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch().count();
}

// A class that takes a level refers to it, so that its owner can change it.
inline const net::RequestOptions regular_level{};

class Log {
 public:
  // The epochs that have rows, with about how many points each has.
  using Backlog = std::map<Epoch, std::int64_t>;
  struct Marks {
    std::optional<Epoch> sealed;  // Up to here, the log is no longer needed.
    std::optional<Epoch> frozen;  // Up to here, a sealer has read it.
  };

  explicit Log(Database& database, const net::RequestOptions& level = regular_level)
      : database_(database), level_(level) {}

  Task<Backlog> backlog(Shard shard) const;
  Task<Marks> marks(Shard shard) const;
  Task<> read(Shard shard, Epoch epoch, std::function<void(std::string_view)> take_entries) const;
  // Removes the backlog's epochs up to `last`.
  Task<> drop(Shard shard, Backlog backlog, Epoch last) const;

  // Fills in what the log has for the series that `changes` lists, all of one shard. Read sealed data after
  // this, never before: what leaves the log meanwhile is then there.
  Task<> find_unsealed(Shard shard, ChangesBySeries& changes) const;

 private:
  Task<Bytes> read_whole(Shard shard, Epoch epoch) const;
  Task<> search(Shard shard, Epoch epoch, ChangesBySeries& changes) const;

  Database& database_;
  const net::RequestOptions& level_;
  Query<std::tuple<Epoch, std::int64_t>(Shard)> select_epochs_{
      database_, "SELECT epoch, points FROM $.series_epochs WHERE shard = ?"};
  Query<Marks(Shard)> select_marks_{database_, "SELECT sealed, frozen FROM $.series_shards WHERE shard = ?"};
  Query<std::tuple<Bytes>(Shard, Epoch)> select_rows_{
      database_, "SELECT data FROM $.series_log WHERE shard = ? AND epoch = ?"};
  Write<Shard, Epoch> delete_rows_{database_, "DELETE FROM $.series_log WHERE shard = ? AND epoch = ?"};
  Write<Shard, Epoch> delete_epochs_{database_, "DELETE FROM $.series_epochs WHERE shard = ? AND epoch <= ?"};
};

// Names a partition of the log, for its rows' checksums and for the cache.
inline std::string partition_name(Shard shard, Epoch epoch) {
  return std::to_string(epoch * shard_count + shard);
}

}  // namespace onehop::store::series
