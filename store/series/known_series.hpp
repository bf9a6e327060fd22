#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <new>
#include <span>

#include <sys/mman.h>

namespace onehop::store::series {

// Fingerprints of the series that are known to be in the index: a cache of fixed size that all threads use
// without a lock. Forgetting one costs only a repeated write.
class KnownSeries {
 public:
  KnownSeries() {
    if (cells_ == MAP_FAILED) throw std::bad_alloc();
  }
  KnownSeries(const KnownSeries&) = delete;
  KnownSeries& operator=(const KnownSeries&) = delete;
  ~KnownSeries() { ::munmap(cells_, bytes); }

  bool contains(std::uint64_t fingerprint) const {
    return std::ranges::any_of(set_of(fingerprint),
                               [&](std::uint64_t& cell) { return load(cell) == (fingerprint | 1); });
  }

  void add(std::uint64_t fingerprint) {
    const std::span<std::uint64_t> set = set_of(fingerprint);
    const auto vacant = std::ranges::find(set, 0U, load);
    std::atomic_ref(vacant != set.end() ? *vacant : set[evictions_++ % ways])
        .store(fingerprint | 1, std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t sets = 1 << 18;
  static constexpr std::size_t ways = 16;
  static constexpr std::size_t bytes = sets * ways * sizeof(std::uint64_t);

  static std::uint64_t load(std::uint64_t& cell) {
    return std::atomic_ref(cell).load(std::memory_order_relaxed);
  }
  std::span<std::uint64_t> set_of(std::uint64_t fingerprint) const {
    return {static_cast<std::uint64_t*>(cells_) + (fingerprint >> 32) % sets * ways, ways};
  }

  // 32 MiB, whose pages cost nothing until they are used. mimalloc's calloc would write to them all.
  void* cells_ = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::atomic<std::size_t> evictions_ = 0;
};

}  // namespace onehop::store::series
