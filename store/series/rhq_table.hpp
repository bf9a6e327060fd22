#pragma once

#include "onehop/store/job.hpp"
#include "onehop/store/series/archive.hpp"
#include "onehop/store/series/catalog.hpp"

namespace onehop::store::series {

struct RhqCounts {
  std::int64_t copied = 0;
  std::int64_t partial = 0;  // left out, because they lack a minimum, maximum or average
};

// One of RHQ's legacy tables, where an aggregate is three rows, and the copying of it into one tier.
class RhqTable {
 public:
  RhqTable(Database& database, std::string_view keyspace, const Tier& tier, RateLimit& rate);

  std::string_view name() const;
  Task<std::vector<std::int32_t>> schedules() const;
  // Copies a schedule's complete aggregates and reads them back. Throws unless all are there.
  Task<RhqCounts> copy(std::int32_t schedule) const;

 private:
  struct Row {
    cql::Timestamp time;
    std::int32_t type;
    std::optional<double> value;
    std::optional<net::WriteTime> written;
    std::optional<std::int32_t> ttl;
  };
  // An aggregate, as far as its rows have been seen.
  struct Legacy {
    void add(const Row& row);
    bool complete() const { return max && min && average; }

    Time start;
    std::optional<double> max{}, min{}, average{};
    net::WriteTime written{};
    std::optional<std::int32_t> ttl{};
  };

  Task<> store(const Series& series, std::vector<Legacy> aggregates, RhqCounts& counts) const;
  Task<> verify(SeriesId series, std::span<const Legacy> aggregates, Instant read) const;

  Database& database_;
  Tier tier_;
  RateLimit& rate_;
  Archive archive_{database_};
  Catalog catalog_{database_};
  Query<std::tuple<std::int32_t>()> select_schedules_;
  Query<Row(std::int32_t)> select_rows_;
};

}  // namespace onehop::store::series
