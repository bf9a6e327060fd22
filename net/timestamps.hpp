#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

#include "onehop/proto_v4/scalars.hpp"

namespace onehop::net {

// What Cassandra orders writes by, as in USING TIMESTAMP and writetime().
using WriteTime = std::chrono::sys_time<std::chrono::microseconds>;

// The source of client timestamps for all threads of a process.
class Timestamps {
 public:
  using WallClock = std::function<std::chrono::system_clock::time_point()>;

  explicit Timestamps(WallClock clock = std::chrono::system_clock::now) : clock_(std::move(clock)) {}

  // Strictly increasing, even when the clock steps back.
  WriteTime next() {
    const WriteTime clock = read_clock();
    WriteTime last = last_.load(std::memory_order_relaxed);
    WriteTime chosen;
    do {
      chosen = std::max(clock, last + WriteTime::duration(1));
    } while (!last_.compare_exchange_weak(last, chosen, std::memory_order_relaxed));
    return chosen;
  }

  // The time as writes see it, which stands still for a while after the clock steps back.
  WriteTime now() const { return std::max(read_clock(), last_.load(std::memory_order_relaxed)); }

 private:
  WriteTime read_clock() const { return std::chrono::floor<WriteTime::duration>(clock_()); }

  WallClock clock_;
  std::atomic<WriteTime> last_{WriteTime()};
};

}  // namespace onehop::net

template <>
struct onehop::cql::Codec<onehop::net::WriteTime>
    : NumberCodec<net::WriteTime, std::int64_t, TypeId::bigint> {};
