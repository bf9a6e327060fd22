#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "onehop/async/task.hpp"

namespace onehop::store {

// What all instances of a keyspace must agree on. The first one stores it there.
struct Terms {
  Duration clock_bound = std::chrono::milliseconds(250);  // between an instance's clock and the cluster's
  Duration lease = std::chrono::seconds(1);               // for which an instance trusts its view of deletes

  Duration between_instances() const { return 2 * clock_bound; }
  bool operator==(const Terms&) const = default;
};

struct Options {
  std::string keyspace = "onehop";
  bool optimistic_reads = true;
  Terms terms{};
  std::size_t cache_size = 256 << 20;                // for all threads together
  std::size_t threads = 1;                           // that serve requests
  std::size_t cpu_threads = 2;                       // that hash and compress
  Duration longest_upload = std::chrono::hours(12);  // See gc/holds.hpp.
};

struct BlobOptions {
  std::uint64_t max_size = std::uint64_t{16} << 30;
  std::size_t window = 8;  // chunks in flight for one upload or download
};

}  // namespace onehop::store
