#include "onehop/store/index/index_store.hpp"

#include "onehop/store/error.hpp"

namespace onehop::store::indexes {
namespace {

Error no_such_index() {
  return {Failure::no_such_index, "there is no index of this name"};
}

// `place` words where the key is, and is called only for a fault.
void check_key(std::string_view key, auto place) {
  if (key.empty() || key.size() > longest_key) {
    throw Error(Failure::bad_key,
                fmt::format("{} has {} bytes, and must have 1 to {}", place(), key.size(), longest_key));
  }
}

void check_count(std::size_t count) {
  if (count > most_keys)
    throw Error(Failure::too_large, fmt::format("one request takes at most {} keys", most_keys));
}

void check(Changes changes) {
  check_count(changes.size());
  std::size_t total = 0;
  for (const Change& change : changes) {
    const auto place = [&](std::string_view part) {
      return changes.size() == 1 ? fmt::format("the {}", part)
                                 : fmt::format("ops[{}].{}", &change - changes.data(), part);
    };
    check_key(change.key, std::bind_front(place, "key"));
    if (change.value && change.value->size() > longest_value)
      throw Error(Failure::too_large,
                  fmt::format("{} has more than {} bytes", place("value"), longest_value));
    total += change.size();
  }
  if (total > largest_batch) {
    throw Error(Failure::too_large,
                fmt::format("the batch has more than {} bytes of keys and values", largest_batch));
  }
}

}  // namespace

// Work on an index counts only if the name still means that index once the work is done. If the index was
// dropped and created again meanwhile, the work is repeated on the new one:
//
//   for (Visit visit(*this, name); co_await visit.needed();) co_await work(*visit);
class IndexStore::Visit {
 public:
  Visit(IndexStore& store, std::string_view name) : store_(store), name_(name) {}

  Task<bool> needed() {
    if (index_ && store_.catalog_.current(*index_)) co_return false;
    const IndexPtr visited = std::exchange(index_, store_.catalog_.known(name_));
    if (!index_) index_ = co_await store_.open(name_);
    co_return !visited || visited->id != index_->id;
  }

  Index& operator*() const { return *index_; }
  Index* operator->() const { return index_.get(); }

 private:
  IndexStore& store_;
  std::string_view name_;
  IndexPtr index_;
};

IndexStore::IndexStore(Database& database, Options options)
    : instance_(database.instance),
      catalog_(database, std::move(options)),
      refusals_(database.stats.counter("index_full_refusals_total", "Writes refused by a full index.")) {}

Task<> IndexStore::drop(std::string_view name) {
  if (!co_await catalog_.drop(name)) throw no_such_index();
}

Task<IndexPtr> IndexStore::open(std::string_view name) {
  IndexPtr index = co_await catalog_.find(name);
  if (!index) throw no_such_index();
  co_return index;
}

Task<std::optional<Bytes>> IndexStore::get(std::string_view name, std::string_view key) {
  check_key(key, [] { return "the key"; });
  Pairs::Lookup lookup;
  for (Visit index(*this, name); co_await index.needed();) {
    lookup = {key};
    co_await index->home.get(index->id, lookup);
  }
  co_return std::move(lookup.value);
}

Task<std::vector<Pairs::Lookup>> IndexStore::get_all(std::string_view name,
                                                     std::span<const std::string_view> keys) {
  check_count(keys.size());
  std::vector<Pairs::Lookup> lookups(keys.size());
  std::vector<Pairs::Lookup*> all(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    check_key(keys[i], [i] { return fmt::format("keys[{}]", i); });
    lookups[i].key = keys[i];
    all[i] = &lookups[i];
  }
  for (Visit index(*this, name); co_await index.needed();) {
    for (Pairs::Lookup& lookup : lookups) lookup.value.reset();
    if (!all.empty()) co_await index->home.get_all(index->id, all);
  }
  co_return lookups;
}

Task<> IndexStore::apply(std::string_view name, Changes changes) {
  check(changes);
  for (Visit index(*this, name); co_await index.needed();) {
    check_room(*index, changes);
    co_await catalog_.apply(*index, changes);
  }
}

Task<Page<Pair>> IndexStore::scan(std::string_view name, const Range& range, const PageRequest& request) {
  Page<Pair> page;
  for (Visit index(*this, name); co_await index.needed();)
    page = co_await catalog_.scan(*index, range, request);
  co_return page;
}

void IndexStore::check_room(const Index& index, Changes changes) {
  const Options& options = catalog_.options();
  if (options.fill(index.size) < 1) return;
  if (std::ranges::none_of(changes, [](const Change& change) { return change.value.has_value(); })) return;
  ++refusals_;
  // The instance that took the last deletes may have stopped before it measured the index again.
  options.chores->add(index.name, std::chrono::minutes(5));
  throw Error(Failure::index_full,
              fmt::format("the index has {} pairs of {} bytes in all, and is full at {} pairs or {} bytes: "
                          "delete some keys",
                          index.size.pairs, index.size.bytes, options.limit.pairs, options.limit.bytes));
}

}  // namespace onehop::store::indexes
