#pragma once

#include <atomic>

#include <boost/asio/thread_pool.hpp>

#include "onehop/net/timestamps.hpp"
#include "onehop/store/delete_view.hpp"
#include "onehop/store/options.hpp"

namespace onehop::store {

// What the threads of one process share. Its Housekeeper keeps it current.
class Instance {
 public:
  explicit Instance(Options chosen) : options(std::move(chosen)), cpu_pool(options.cpu_threads) {}

  // Throws Error, saying why, if a write with this timestamp must be refused.
  void check_writable(net::WriteTime now) const;

  void record_clock_skew(net::WriteTime now, Duration skew) { cluster_epoch_ = now - skew - steady_now(); }
  void record_schema_version(int version) { schema_version_ = version; }

  Options options;
  DeleteView deletes;
  asio::thread_pool cpu_pool;

 private:
  static Duration steady_now() { return Clock::now().time_since_epoch(); }

  // The cluster's time when our steady clock was at 0. It shows a step of our wall clock at once.
  std::atomic<std::chrono::sys_time<Duration>> cluster_epoch_;
  std::atomic<int> schema_version_ = 0;
};

}  // namespace onehop::store
