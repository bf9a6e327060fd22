#include "onehop/store/cache.hpp"

namespace onehop::store {
namespace {

// With the list, the index and the allocator's rounding.
std::size_t cost(std::string_view key, std::string_view value) {
  return key.size() + value.size() + value.size() / 8 + 224;
}

}  // namespace

const Cache::Item* Cache::find(Key key) {
  if (entries_.empty()) return nullptr;
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  found->second->visited = true;
  return &found->second->item;
}

void Cache::insert(Key key, std::string_view value, Instant read) {
  const std::size_t needed = cost(key.second, value);
  if (needed > capacity_ / 8) return;
  erase(key);
  while (bytes_ + needed > capacity_) evict();

  // A copy, because the value is a slice that would keep a whole network buffer alive.
  const auto entry =
      entries_.insert(entries_.end(), {key.first, std::string(key.second), {Bytes::copy_of(value), read}});
  index_.emplace(Key(entry->table, entry->key), entry);
  bytes_ += needed;
}

void Cache::erase(Key key) {
  if (const auto found = index_.find(key); found != index_.end()) remove(found->second);
}

void Cache::remove(Entries::iterator entry) {
  if (hand_ == entry) ++hand_;
  bytes_ -= cost(entry->key, entry->item.value);
  index_.erase(Key(entry->table, entry->key));
  entries_.erase(entry);
}

void Cache::evict() {
  for (;; ++hand_) {
    if (hand_ == entries_.end()) hand_ = entries_.begin();
    if (!std::exchange(hand_->visited, false)) return remove(hand_);
  }
}

}  // namespace onehop::store
