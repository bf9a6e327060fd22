#pragma once

#include <list>
#include <string>

#include <boost/unordered/unordered_flat_map.hpp>

#include "onehop/async/task.hpp"
#include "onehop/base/bytes.hpp"

namespace onehop::store {

// One thread's recently read content, within a budget of bytes. It evicts by SIEVE: a hit only sets a flag,
// and what is read once leaves before it can displace what is read often.
class Cache {
 public:
  // A table's address and a key.
  using Key = std::pair<const void*, std::string_view>;

  struct Item {
    Bytes value;
    Instant read;  // when the read that found it started
  };

  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  // Valid until the next insert() or erase().
  const Item* find(Key key);
  void insert(Key key, std::string_view value, Instant read);
  void erase(Key key);

  std::size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    const void* table;
    std::string key;
    Item item;
    bool visited = false;
  };
  using Entries = std::list<Entry>;
  struct Hash {
    std::size_t operator()(Key key) const { return std::hash<std::string_view>()(key.second); }
  };

  void remove(Entries::iterator entry);
  void evict();

  std::size_t capacity_;
  std::size_t bytes_ = 0;
  Entries entries_;  // oldest first
  Entries::iterator hand_ = entries_.end();
  boost::unordered_flat_map<Key, Entries::iterator, Hash> index_;
};

}  // namespace onehop::store
