#pragma once

#include "onehop/store/series/archive.hpp"
#include "onehop/store/series/claim.hpp"

namespace onehop::store::series {

// Deletes the blocks that no segment names.
//
// Before a seal writes or replaces a block, it records the block as doubtful. Once a seal of the shard has
// finished, whether that one or a later one, the segments say which of the doubtful blocks are in use. So a
// crash at any step leaks nothing, and nothing is ever scanned.
class Reclaimer {
 public:
  // Blocks of one series, and the times in which their segments would be.
  struct Doubt {
    SeriesId series;
    Range range;
    std::vector<std::string> keys;
  };

  Reclaimer(Database& database, Archive& archive, Claim& claim, const net::RequestOptions& level);

  Task<> record(const Doubt& doubt);
  // The shard must be claimed, and its last seal finished.
  Task<> settle(Shard shard);

 private:
  Task<> record_together(Shard shard, std::span<const Doubt* const> doubts);
  Task<> settle(std::vector<Doubt> doubts);
  Task<> find_unused(const Doubt& doubt, std::vector<std::string>& unused);

  Database& database_;
  Archive& archive_;
  Claim& claim_;
  const net::RequestOptions& level_;
  Coalescer<Shard, const Doubt> recordings_;
  std::int64_t rows_ = 0;
  std::int64_t& reclaimed_ =
      database_.stats.counter("series_blocks_reclaimed_total", "Blocks deleted because nothing names them.");

  Write<std::string, Shard, net::WriteTime, std::int64_t> insert_{
      database_, "UPDATE $.series_doubts SET blocks = ? WHERE shard = ? AND stamp = ? AND part = ?"};
  Query<std::tuple<Bytes>(Shard, net::WriteTime)> select_{
      database_, "SELECT blocks FROM $.series_doubts WHERE shard = ? AND stamp <= ?"};
  Write<Shard, net::WriteTime> delete_{database_,
                                       "DELETE FROM $.series_doubts WHERE shard = ? AND stamp <= ?"};
};

}  // namespace onehop::store::series
