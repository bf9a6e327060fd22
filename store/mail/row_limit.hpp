#pragma once

#include "onehop/store/database.hpp"

namespace onehop::store::mail {

// Bounds the partitions of `filings` or `user_mailboxes`, which gain a row for each mailbox and lose none.
//
// Counting the rows would take longer with each one, so they are sampled. One in 4,096, chosen by its hash,
// puts a second row into the partition: under the empty path, and with a false flag, so that readers pass
// over it. Writing a row again, or from two instances at once, counts it once. The hash is salted with the
// keyspace's incarnation, or a user could pick the few names that would fill another's partition.
class RowLimit {
 public:
  static constexpr std::size_t rows_per_sample = 4096;
  static constexpr std::size_t most_samples = 256;  // about a million rows, give or take 6%

  // `key` and `flag` name the table's partition key and its boolean column.
  RowLimit(const Database& database, std::string_view table, std::string_view key, std::string_view flag);

  // Counts a row that is about to be written, or gives false if its partition has `most` samples.
  Task<bool> admit(std::string key, std::string path, std::int32_t generation, std::size_t most) const;

  // The generation of the row's sample, if it has one. It is negative, as no mailbox's is.
  static std::optional<std::int32_t> sample_of(const cql::Uuid& salt, std::string_view key,
                                               std::string_view path, std::int32_t generation);

 private:
  Query<std::tuple<cql::Uuid>()> select_salt_;
  mutable std::optional<cql::Uuid> salt_;
  Query<std::tuple<std::int32_t>(std::string_view)> select_;
  Write<std::string_view, std::int32_t> insert_;
};

}  // namespace onehop::store::mail
