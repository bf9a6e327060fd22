#include "onehop/store/instance.hpp"

#include <fmt/chrono.h>

#include "onehop/store/error.hpp"
#include "onehop/store/schema.hpp"

namespace onehop::store {

void Instance::check_writable(net::WriteTime now) const {
  using std::chrono::milliseconds;
  if (schema_version_ == 0) throw Error(Failure::unavailable, "the keyspace is not open yet");
  const Duration skew = now - (cluster_epoch_.load() + steady_now());
  if (abs(skew) > options.terms.clock_bound) {
    throw Error(
        Failure::clock_skew,
        fmt::format(
            "this server's clock is {} {} Cassandra's, and writes need them within {}: set the clocks",
            ceil<milliseconds>(abs(skew)), skew > Duration() ? "ahead of" : "behind",
            ceil<milliseconds>(options.terms.clock_bound)));
  }
  if (schema_version_ > schema_version()) {
    throw Error(Failure::newer_schema,
                "a newer onehop has upgraded the keyspace: upgrade this one to write again");
  }
}

}  // namespace onehop::store
