#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "onehop/async/task.hpp"
#include "onehop/net/token.hpp"

namespace onehop::store {

// What an instance knows of recent deletes (see deletion.hpp). One thread writes it, and all read it.
// Keys are hashed into a fixed number of slots, so its size does not depend on how much is deleted.
class DeleteView {
 public:
  using Slot = std::int16_t;
  static constexpr Slot slots = 256;
  static Slot slot_of(net::Token token) {
    return static_cast<Slot>(static_cast<std::uint64_t>(token) % slots);
  }

  // Whether no replica can still hold something in this slot that is known to be deleted.
  bool replicas_agree(Slot slot, Instant now) const { return current(now) && !slots_[slot].pending; }

  // Whether nothing in this slot has been deleted since a read that started at `read`.
  bool unchanged_since(Slot slot, Instant read, Instant now) const {
    return current(now) && read > slots_[slot].changed_until.load();
  }

  void record_change(Slot slot, bool pending, Instant until) {
    slots_[slot].changed_until = until;
    slots_[slot].pending = pending;
  }
  // Call it after recording the changes that the renewing read showed.
  void renew(Instant until) { valid_until_ = until; }

 private:
  bool current(Instant now) const { return now < valid_until_.load(); }

  struct State {
    std::atomic<Instant> changed_until{Instant::min()};
    std::atomic<bool> pending = false;
  };
  std::array<State, slots> slots_;
  std::atomic<Instant> valid_until_{Instant::min()};
};

}  // namespace onehop::store
