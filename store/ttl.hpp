#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace onehop::store {

// The TTL of a cell that is needed for this long. Cassandra 4, and 5 by default, refuse one that ends after
// January 2038, so such a cell gets none.
inline std::int32_t ttl_of(std::chrono::milliseconds lifetime) {
  using namespace std::chrono;
  if (floor<milliseconds>(system_clock::now()) + lifetime > sys_days(2038y / January / 1)) return 0;
  return static_cast<std::int32_t>(std::max(ceil<seconds>(lifetime), 1s).count());
}

}  // namespace onehop::store
