// Posting a message, and decoding its text, need the whole of it in memory. A thread has a budget for that.
#pragma once

#include "onehop/store/blob/transfer.hpp"

namespace onehop::store::mail {

struct MemoryBudget {
  std::uint64_t limit;
  std::uint64_t used = 0;
};

// One request's part of the budget, until it is destroyed.
class MemoryShare {
 public:
  explicit MemoryShare(MemoryBudget& budget) : budget_(budget) {}
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { budget_.used -= size_; }

  // Throws Error if there is no room beside the other requests.
  void grow(std::uint64_t bytes);

 private:
  MemoryBudget& budget_;
  std::uint64_t size_ = 0;
};

// Throws Error if it is longer than `max_size`.
Task<Bytes> read_message(Source source, std::uint64_t max_size, MemoryShare& share);

}  // namespace onehop::store::mail
