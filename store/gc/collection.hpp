// What the steps of a collection share: its terms, its way of reading, and the stores that refer to chunks.
#pragma once

#include "onehop/store/blob/record.hpp"
#include "onehop/store/gc/holds.hpp"
#include "onehop/store/gc/options.hpp"
#include "onehop/store/job.hpp"

namespace onehop::store {

// A local quorum can miss what was acknowledged in another data centre.
inline constexpr net::RequestOptions in_every_dc{.consistency = cql::Consistency::each_quorum};

// In a dry run, what would be removed counts as removed.
struct GcTally {
  std::int64_t chunks_seen = 0;
  std::int64_t chunks_removed = 0;
  std::int64_t messages_removed = 0;
};

struct Collection {
  static constexpr std::size_t rows_at_once = 16;

  // Visits every item that a writer holds, and clears away the holds that have lapsed.
  Task<> list_held(std::function<void(std::string_view)> visit);

  Database& database;
  GcOptions options;
  Progress& progress;
  RateLimit rate{static_cast<std::int64_t>(options.rows_per_second)};
  Holds holds{database};
  net::WriteTime cutoff{};  // What was written since is spared.
  GcTally tally{};
};

// A store whose rows name chunks. It must name a chunk only in a row that it writes under a Hold on the
// chunk. Each method throws unless it has read all its rows, at the level `in_every_dc`.
class Referrer {
 public:
  using Visit = std::function<void(const Digest&)>;

  virtual ~Referrer() = default;

  // Visits every chunk that a row names.
  virtual Task<> list_chunks(Visit visit) = 0;
  // The first look of a collection. A store that has garbage of its own removes it now, and leaves its chunks
  // out.
  virtual Task<> survey(Visit visit) { return list_chunks(std::move(visit)); }

 protected:
  static void visit_chunks(const BlobRecord& record, const Visit& visit);
};

// See referrers.cpp.
std::vector<std::unique_ptr<Referrer>> all_referrers(Collection& collection);

}  // namespace onehop::store
