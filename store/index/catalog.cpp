#include "onehop/store/index/catalog.hpp"

#include <boost/uuid/random_generator.hpp>

#include "onehop/store/error.hpp"
#include "onehop/store/schema.hpp"

namespace onehop::store::indexes {
namespace {

// Bounds the effect of a drop whose notice never came: one that failed midway, or in another data centre.
constexpr Duration longest_known = std::chrono::seconds(60);
constexpr std::size_t most_known = 200'000;
constexpr std::size_t names_per_page = 250;
constexpr std::size_t many_dead = 1000;

void check_name(std::string_view name) {
  if (name.empty() || name.size() > longest_name ||
      !std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw Error(Failure::bad_name,
                fmt::format("an index's name has 1 to {} printable ASCII characters", longest_name));
  }
}

DeleteView::Slot slot_of(std::string_view name) {
  return DeleteView::slot_of(net::token_of(name));
}

// With the id in it, a slow drop cannot unlist the next index of that name.
std::string list_key(std::string_view name, const Id& id) {
  return std::string(name).append(1, '\0').append(id.begin(), id.end());
}

}  // namespace

Catalog::Catalog(Database& database, Options options) : database_(database), options_(std::move(options)) {}

// The name is listed first, and list() checks it against the row. So a crash cannot hide an index.
Task<bool> Catalog::create(std::string_view name) {
  check_name(name);
  for (;;) {
    if (const std::optional<Row> row = co_await read(name)) {
      if (!row->dropping) co_return false;
      co_await bury(*row);
    }
    const Home home = co_await prepare_home(name);
    const Id id = boost::uuids::random_generator()();
    co_await set_listed(name, id, true);
    if (co_await insert_(name, id, home.keyspace, home.table).applied()) co_return true;
    co_await set_listed(name, id, false);
  }
}

Task<bool> Catalog::drop(std::string_view name) {
  check_name(name);
  const std::optional<Row> row = co_await read(name);
  if (!row) co_return false;
  database_.write_time();  // Refuses now, if at all, and not halfway.
  options_.chores->add(row->name, write_limit(database_.terms()));  // In case this is cut short.
  co_await mark_(name, row->id).applied();
  co_await bury(*row);
  co_return true;
}

Task<> Catalog::finish_drop(std::string_view name) {
  if (name.empty()) co_return;
  if (const std::optional<Row> row = co_await read(name); row && row->dropping) co_await bury(*row);
}

// Any number of instances may do this at once.
Task<> Catalog::bury(Row row) {
  co_await post_notice(row.name);
  co_await async::sleep_for(std::max(database_.terms().lease, database_.terms().between_instances()));
  co_await pairs_in({row.keyspace, row.table}).purge(row.id);
  co_await set_listed(row.name, row.id, false);
  co_await remove_(row.name, row.id).applied();
}

Task<Page<std::string>> Catalog::list(PageRequest request) {
  request.limit = std::min(request.limit, names_per_page);
  const Page<Pair> listed = co_await scan(names_, {}, request);
  Page<std::string> page{.next = listed.next};
  if (listed.items.empty()) co_return page;

  std::vector<Name> names;
  names.reserve(listed.items.size());
  for (const Pair& pair : listed.items)
    names.push_back(pair.key.view().substr(0, pair.key.view().find('\0')));
  for (Row& row : co_await select_(names).rows()) {
    if (!std::ranges::binary_search(listed.items, std::string_view(list_key(row.name, row.id)), {},
                                    [](const Pair& pair) { return pair.key.view(); })) {
      continue;
    }
    if (row.dropping) {
      options_.chores->add(row.name, write_limit(database_.terms()));
    } else {
      page.items.push_back(std::move(row.name));
    }
  }
  std::ranges::sort(page.items);
  co_return page;
}

IndexPtr Catalog::known(std::string_view name) const {
  const auto found = known_.find(name);
  return found != known_.end() && current(*found->second) ? found->second : nullptr;
}

bool Catalog::current(const Index& index) const {
  const Instant now = Clock::now();
  return now < index.read + database_.terms().lease ||
         (now < index.read + longest_known &&
          database_.instance.deletes.unchanged_since(index.slot, index.read, now));
}

Task<IndexPtr> Catalog::find(std::string_view name) {
  check_name(name);
  ++lookups_;
  const Instant sent = Clock::now();
  const std::optional<Row> row = co_await read(name);
  if (!row || row->dropping) {
    known_.erase(std::string(name));
    if (row) options_.chores->add(row->name, write_limit(database_.terms()));
    co_return nullptr;
  }

  if (known_.size() >= most_known) known_.clear();
  IndexPtr& index = known_[row->name];
  const Size size{static_cast<std::uint64_t>(row->pairs), static_cast<std::uint64_t>(row->bytes)};
  if (!index || index->id != row->id) {
    index = std::make_shared<Index>(Index{.name = row->name,
                                          .id = row->id,
                                          .home = pairs_in({row->keyspace, row->table}),
                                          .until_sweep = std::uniform_real_distribution()(random_),
                                          .slot = slot_of(name)});
    index->budget.observe(size);
  }
  if (sent > index->read) {
    index->read = sent;
    index->size = size;
  }
  co_return index;
}

Task<> Catalog::apply(Index& index, Changes changes) {
  co_await index.home.apply(index.id, changes);
  wear(index, changes);
}

// A sweep reads the whole index, so it is due only when writes may have used a good part of the room that
// was left, or deleted a good part of the pairs. The count starts at random, which makes sweeps come as
// often however the writes are spread over threads, instances and restarts.
void Catalog::wear(Index& index, Changes changes) const {
  Size put;
  for (const Change& change : changes) {
    put.pairs += change.value ? 1 : 0;
    put.bytes += change.value ? change.size() : 0;
  }
  index.budget.observe(put);
  const double room = 1 - options_.fill(index.size);
  const auto deleted = static_cast<double>(changes.size() - put.pairs);
  index.until_sweep -= options_.fill(put) / std::max(room / 2, 0.02) +
                       deleted / static_cast<double>(std::max(index.size.pairs / 4, many_dead));
  if (index.until_sweep > 0 && room > 0) return;
  index.until_sweep = 1;
  options_.chores->add(index.name);
}

Task<Page<Pair>> Catalog::scan(Index& index, Range range, const PageRequest& request) {
  if (request.cursor) range.resume(index.id, *request.cursor);
  Pairs::Slice slice = co_await index.home.scan(index.id, range, request.limit, index.budget);
  if (slice.dead >= std::min(many_dead, index.budget.rows()))
    options_.chores->add(index.name, 2 * write_limit(database_.terms()));
  Page<Pair> page{.items = std::move(slice.pairs)};
  if (slice.last_visited) page.next = range.cursor_at(index.id, *slice.last_visited);
  co_return page;
}

Task<> Catalog::record_size(const Index& index, Size size) {
  co_await resize_(static_cast<std::int64_t>(size.pairs), static_cast<std::int64_t>(size.bytes), index.name,
                   index.id)
      .applied();
  co_await post_notice(index.name);
}

Task<> Catalog::set_listed(Name name, Id id, bool listed) {
  const std::string key = list_key(name, id);
  const Change change{key, listed ? std::optional("") : std::nullopt};
  co_await apply(names_, {&change, 1});
}

Task<> Catalog::post_notice(Name name) const {
  return deletes_.post_notice(slot_of(name), /*deferred=*/false);
}

Task<Home> Catalog::prepare_home(Name name) {
  const Rule* best = nullptr;
  for (const Rule& rule : options_.rules) {
    if (name.starts_with(rule.prefix) && (best == nullptr || rule.prefix.size() > best->prefix.size()))
      best = &rule;
  }
  const Home home = best == nullptr ? Home() : best->home;
  if (created_homes_.contains(home)) co_return home;

  Table table = *std::ranges::find(tables(), Home().table, &Table::name);
  table.name = home.table;
  Schema schema(database_);
  co_await schema.add_table(home.keyspace.empty() ? database_.instance.options.keyspace : home.keyspace,
                            table);
  co_await pairs_in(home).read_dated(Id(), "", 1, {});  // Fails if the table was somebody else's.
  created_homes_.insert(home);
  co_return home;
}

Pairs& Catalog::pairs_in(const Home& home) {
  if (!is_identifier(home.table) || (!home.keyspace.empty() && !is_identifier(home.keyspace)))
    throw Error(Failure::damaged, "the index's row names no table");
  return homes_.try_emplace(home, database_, home).first->second;
}

}  // namespace onehop::store::indexes
