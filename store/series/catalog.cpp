#include "onehop/store/series/catalog.hpp"

#include <numeric>

#include <xxhash.h>

#include "onehop/store/error.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr std::int64_t every_series = 0;  // the term of the rows that hold keys
constexpr std::size_t statements_per_batch = 256;
constexpr std::size_t requests_at_once = 64;
constexpr std::size_t keys_per_request = 128;
constexpr std::size_t most_examined = 200'000;
constexpr int names_per_page = 100;
constexpr std::size_t listed_per_shard = 80;
constexpr std::size_t page_bytes = 1 << 20;

constexpr auto all_shards = [] {
  std::array<Shard, shard_count> shards{};
  std::iota(shards.begin(), shards.end(), Shard());
  return shards;
}();

// Labels with equal hashes only cost time, since the keys that a term leads to are checked.
std::int64_t term_of(const Label& label) {
  const std::uint64_t seed = XXH3_64bits(label.name.data(), label.name.size());
  return static_cast<std::int64_t>(XXH3_64bits_withSeed(label.value.data(), label.value.size(), seed) | 1);
}

[[noreturn]] void too_many_to_examine() {
  throw Error(Failure::too_broad, "the query would look through too many series: name a rarer label");
}

Task<> send(net::Batch batch, net::RequestOptions options) {
  co_await std::move(batch).run(options);
}

// A name's token, and the id of its last series that was listed, if any.
struct Cursor {
  static Cursor parse(const std::string& text) {
    const std::string bytes = from_hex(text).value_or("");
    if (bytes.size() != sizeof token && bytes.size() != sizeof token + SeriesId::size)
      throw Error(Failure::bad_cursor, "the cursor is not one of this list");
    cql::Reader in(bytes);
    return {in.number<net::Token>(), std::string(in.rest())};
  }
  std::string text() const {
    std::string bytes;
    cql::Writer(bytes).number(token);
    return to_hex(bytes + id);
  }

  net::Token token = std::numeric_limits<net::Token>::min();
  std::string id{};
};

}  // namespace

Task<> Catalog::add(std::span<const Series> series) const {
  std::vector<std::string_view> names;
  for (const Series& one : series) names.push_back(name_of(one.key));
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  co_await in_parallel(requests_at_once, names.size(),
                       [&](std::size_t i) { return insert_name_(names[i]).run(); });

  const auto insert = [this](net::Batch& batch, const Series& one) {
    const std::string_view name = name_of(one.key);
    batch.add(insert_(name, one.id.shard(), every_series, one.id, one.key));
    for (const Label& label : labels_of(one.key))
      batch.add(insert_(name, one.id.shard(), term_of(label), one.id, std::nullopt));
  };
  co_await write(series, insert, {.timestamp = database_.write_time()});
}

Task<> Catalog::remove(std::span<const Series> series, net::WriteTime time) const {
  const auto erase = [this](net::Batch& batch, const Series& one) {
    const std::string_view name = name_of(one.key);
    batch.add(delete_(name, one.id.shard(), every_series, one.id));
    for (const Label& label : labels_of(one.key))
      batch.add(delete_(name, one.id.shard(), term_of(label), one.id));
  };
  return write(series, erase, {.timestamp = time});
}

Task<> Catalog::write(std::span<const Series> series, AddWrites add_writes,
                      net::RequestOptions options) const {
  std::map<std::pair<std::string_view, Shard>, std::vector<net::Batch>> partitions;
  for (const Series& one : series) {
    std::vector<net::Batch>& batches = partitions[{name_of(one.key), one.id.shard()}];
    if (batches.empty() || batches.back().size() >= statements_per_batch)
      batches.emplace_back(cql::BatchType::unlogged);
    add_writes(batches.back(), one);
  }
  std::vector<net::Batch> all;
  for (auto& [partition, batches] : partitions) std::ranges::move(batches, std::back_inserter(all));
  co_await in_parallel(requests_at_once, all.size(),
                       [&](std::size_t i) { return send(std::move(all[i]), options); });
}

Task<std::vector<Series>> Catalog::find(const Selector& selector, std::size_t most) const {
  const std::vector<std::string> candidates = co_await names(selector);
  Search state{selector, most};
  co_await in_parallel(8, candidates.size(), [&](std::size_t i) { return search(state, candidates[i]); });
  // The separator sorts last as it is stored, and must sort first.
  std::ranges::sort(state.found, [](const Series& a, const Series& b) {
    const auto rank = [](char c) { return static_cast<unsigned char>(c + 1); };
    return std::ranges::lexicographical_compare(a.key, b.key, {}, rank, rank);
  });
  co_return std::move(state.found);
}

Task<std::vector<std::string>> Catalog::names(const Selector& selector) const {
  std::vector<std::string> names;
  for (const Matcher& matcher : selector) {
    const std::optional<Label> label = matcher.required();
    if (!label || !matcher.is_on_name()) continue;
    if (is_name(label->value)) names.emplace_back(label->value);
    co_return names;
  }

  std::size_t examined = 0;
  auto pager = select_names_(Cursor().token, most_examined + 1).pages();
  while (const auto page = co_await pager.next()) {
    examined += page->size();
    if (examined > most_examined) too_many_to_examine();
    for (const auto& [token, name] : *page) {
      const auto passes = [&](const Matcher& matcher) {
        return !matcher.is_on_name() || matcher.accepts(name);
      };
      if (std::ranges::all_of(selector, passes)) names.push_back(name);
    }
  }
  co_return names;
}

// Reads ever more of each required label's series until one list is complete, so the rarest sets the cost.
Task<> Catalog::search(Search& search, std::string_view name) const {
  std::vector<Term> terms;
  for (const Matcher& matcher : search.selector) {
    if (const auto label = matcher.required(); label && !matcher.is_on_name())
      terms.push_back(term_of(*label));
  }
  if (terms.empty()) terms.push_back(every_series);

  for (const int most_per_shard : {16, 512, 8192}) {
    for (const Term term : terms) {
      std::optional<std::vector<SeriesId>> ids = co_await holders(name, term, most_per_shard);
      if (!ids) continue;
      search.examined += ids->size();
      if (search.examined > most_examined) too_many_to_examine();

      std::ranges::sort(*ids, {}, &SeriesId::shard);
      std::vector<std::span<const SeriesId>> groups;
      for (const SeriesId& id : *ids) {
        if (groups.empty() || groups.back().size() == keys_per_request ||
            groups.back()[0].shard() != id.shard())
          groups.emplace_back(&id, 0);
        groups.back() = {groups.back().data(), groups.back().size() + 1};
      }
      co_return co_await in_parallel(shard_count, groups.size(),
                                     [&](std::size_t i) { return examine(search, name, groups[i]); });
    }
  }
  too_many_to_examine();
}

Task<std::optional<std::vector<SeriesId>>> Catalog::holders(std::string_view name, Term term,
                                                            int most_per_shard) const {
  std::vector<SeriesId> ids;
  std::array<int, shard_count> counts{};
  for (const auto& [id] : co_await select_ids_(name, all_shards, term, most_per_shard + 1).rows()) {
    if (++counts[id.shard()] > most_per_shard) co_return std::nullopt;
    ids.push_back(id);
  }
  co_return ids;
}

Task<> Catalog::examine(Search& search, std::string_view name, std::span<const SeriesId> ids) const {
  for (KeyRow& row : co_await select_keys_(name, ids.front().shard(), ids).rows()) {
    if (selects(search.selector, row.key)) search.found.push_back({row.id, std::move(row.key)});
  }
  if (search.found.size() > search.most)
    throw Error(Failure::too_broad, fmt::format("more than {} series match: name more labels", search.most));
}

Task<Page<Series>> Catalog::list(PageRequest request) const {
  Cursor cursor = request.cursor ? Cursor::parse(*request.cursor) : Cursor();
  const std::size_t per_shard = std::min(request.limit, listed_per_shard);
  Page<Series> page;
  std::size_t bytes = 0;
  int names_seen = 0;
  for (const auto& [token, name] : co_await select_names_(cursor.token, names_per_page + 1).rows()) {
    if (token != cursor.token) cursor = {token};
    page.next = cursor.text();
    if (++names_seen > names_per_page) co_return page;

    std::map<SeriesId, std::string> merged;
    for (KeyRow& row : co_await select_page_(name, all_shards, cursor.id, static_cast<int>(per_shard)).rows())
      merged.emplace(row.id, std::move(row.key));
    // Past the last row of a shard that has given all that was asked, some of its rows may be missing.
    std::array<std::size_t, shard_count> counts{};
    for (auto& [id, key] : merged) {
      bytes += key.size();
      page.items.push_back({id, std::move(key)});
      if (++counts[id.shard()] == per_shard || page.items.size() == request.limit || bytes > page_bytes) {
        page.next = Cursor{token, std::string(id.view())}.text();
        co_return page;
      }
    }
  }
  page.next.reset();
  co_return page;
}

}  // namespace onehop::store::series
