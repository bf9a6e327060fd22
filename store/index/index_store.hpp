#pragma once

#include "onehop/store/index/catalog.hpp"

namespace onehop::store::indexes {

// Ordered indexes of binary keys and values. Arguments must last until the task ends. All but create() and
// list() throw Error if the index does not exist.
class IndexStore {
 public:
  IndexStore(Database& database, Options options);

  // False if it exists.
  Task<bool> create(std::string_view name) { return catalog_.create(name); }
  Task<> drop(std::string_view name);
  Task<IndexPtr> open(std::string_view name);
  Task<Page<std::string>> list(PageRequest request) { return catalog_.list(std::move(request)); }

  Task<std::optional<Bytes>> get(std::string_view name, std::string_view key);
  Task<std::vector<Pairs::Lookup>> get_all(std::string_view name, std::span<const std::string_view> keys);
  // All or nothing. On one key the later change wins.
  Task<> apply(std::string_view name, Changes changes);
  Task<Page<Pair>> scan(std::string_view name, const Range& range, const PageRequest& request);

  auto cpu_pool() const { return instance_.cpu_pool.get_executor(); }

 private:
  class Visit;

  void check_room(const Index& index, Changes changes);

  Instance& instance_;
  Catalog catalog_;
  std::int64_t& refusals_;
};

}  // namespace onehop::store::indexes
