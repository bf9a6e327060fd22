#pragma once

#include "onehop/store/job.hpp"

namespace onehop::store::series {

struct RhqOptions {
  std::string keyspace;
  std::int64_t rate = 50'000;  // aggregates a second; 0 is no limit
};

// Copies RHQ's three tables of aggregates into the rollups, as the series `rhq` with the label `schedule_id`.
// It changes nothing in RHQ's keyspace. If anything failed it throws, at the end and with the list.
Task<> migrate_rhq(Database& database, RhqOptions options, Progress& progress);

}  // namespace onehop::store::series
