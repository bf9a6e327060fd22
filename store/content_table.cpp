#include "onehop/store/content_table.hpp"

#include <spdlog/spdlog.h>

#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

// Bounds the effect of a delete whose notice never came: one that failed midway, or in another data centre.
constexpr Duration longest_cached = std::chrono::seconds(60);

constexpr std::size_t keys_per_request = 16;
constexpr std::size_t requests_per_lane = 2;

std::int64_t& first_attempts(Stats& stats, const std::string& table, const std::string& outcome) {
  return stats.counter("optimistic_reads_total", "First attempts at one replica.",
                       {{"table", table}, {"outcome", outcome}});
}

std::int64_t& regular_reads(Stats& stats, const std::string& table, const std::string& reason) {
  return stats.counter(
      "regular_reads_total",
      "Reads of content at the regular level, after an attempt at one replica or without one.",
      {{"table", table}, {"reason", reason}});
}

}  // namespace

ContentTable::Counters::Counters(Stats& stats, const std::string& table)
    : cached(stats.counter("cache_hits_total", "Reads answered from the cache.", {{"table", table}})),
      hits(first_attempts(stats, table, "hit")),
      misses(first_attempts(stats, table, "miss")),
      errors(first_attempts(stats, table, "error")),
      fallbacks(regular_reads(stats, table, "fallback")),
      direct(regular_reads(stats, table, "direct")) {}

ContentTable::ContentTable(Database& database, std::string name, Traits traits)
    : database_(database),
      name_(std::move(name)),
      traits_(traits),
      stats_(database.stats, name_),
      select_(database, fmt::format("SELECT key, data FROM $.{} WHERE key IN ?", name_)),
      insert_(database, fmt::format("UPDATE $.{} SET data = ? WHERE key = ?", name_)),
      first_attempts_(
          database.session.executor(), {keys_per_request, requests_per_lane},
          [this](const Lane& /*lane*/, std::span<Lookup* const> lookups) { return ask_replica(lookups); }) {}

Task<> ContentTable::write(std::string_view key, std::string_view sealed, net::WriteTime time) const {
  return insert_(sealed, key).run({.timestamp = time});
}

Task<std::optional<Bytes>> ContentTable::read(std::string_view key, Keep keep) {
  const Instant now = Clock::now();
  Lookup lookup{key, net::token_of(key), now + database_.session.options().request_timeout};
  const DeleteView::Slot slot = DeleteView::slot_of(lookup.token);
  std::optional<Bytes> content = cached(key, slot, now);
  if (content) co_return content;

  const bool optimistic = database_.instance.options.optimistic_reads &&
                          (!traits_.deletable || database_.instance.deletes.replicas_agree(slot, now));
  if (optimistic) content = co_await read_one_replica(lookup);
  if (!content) {
    ++(optimistic ? stats_.fallbacks : stats_.direct);
    content = co_await read_regular(lookup);
  }
  if (content && keep == Keep::yes) database_.cache.insert({this, key}, *content, now);
  co_return content;
}

std::optional<Bytes> ContentTable::cached(std::string_view key, DeleteView::Slot slot, Instant now) {
  const Cache::Item* item = database_.cache.find({this, key});
  if (item == nullptr) return std::nullopt;
  if (traits_.deletable && (now > item->read + longest_cached ||
                            !database_.instance.deletes.unchanged_since(slot, item->read, now))) {
    database_.cache.erase({this, key});
    return std::nullopt;
  }
  ++stats_.cached;
  return item->value;
}

Task<std::optional<Bytes>> ContentTable::read_one_replica(Lookup& lookup) {
  lookup.replica = database_.session.replica_for(database_.instance.options.keyspace, lookup.token);
  try {
    co_await first_attempts_.submit(
        traits_.small_rows && lookup.replica ? Lane(*lookup.replica) : Lane(lookup.token), lookup);
  } catch (const net::Error&) {
    ++stats_.errors;
    co_return std::nullopt;
  }
  std::optional<Bytes> content = lookup.sealed ? unseal(lookup.key, *lookup.sealed) : std::nullopt;
  ++(content ? stats_.hits : lookup.sealed ? stats_.errors : stats_.misses);
  co_return content;
}

Task<> ContentTable::ask_replica(std::span<Lookup* const> lookups) {
  boost::container::small_vector<std::string_view, keys_per_request> keys;
  for (Lookup* lookup : lookups) {
    keys.push_back(lookup->key);
    lookup->replica = lookups.front()->replica;
  }

  const net::Session& session = database_.session;
  const auto* keyspace = session.topology()->keyspace(database_.instance.options.keyspace);
  const bool local = keyspace == nullptr || net::uses_data_centres(keyspace->replication);
  const Lookup& first = *lookups.front();
  const net::RequestOptions options{
      .consistency = local ? cql::Consistency::local_one : cql::Consistency::one,
      .deadline = first.deadline - session.options().request_timeout / 2,  // The rest is the fallback's.
      .token = first.token,
      .prefer = first.replica};
  for (const Row& row : co_await select_({keys.data(), keys.size()}).rows(options)) {
    for (Lookup* lookup : lookups) {
      if (lookup->key == row.key) lookup->sealed = row.data;
    }
  }
}

// A quorum read repairs only the replicas that it asks. The one that missed coordinates, so it is among them.
Task<std::optional<Bytes>> ContentTable::read_regular(const Lookup& lookup) {
  const net::RequestOptions options{
      .deadline = lookup.deadline, .token = lookup.token, .prefer = lookup.replica};
  for (const Row& row : co_await select_({&lookup.key, 1}).rows(options)) {
    if (!row.data) break;
    if (std::optional<Bytes> content = unseal(lookup.key, *row.data)) co_return content;
    spdlog::error("row 0x{} of table {} fails its checksum", to_hex(lookup.key), name_);
    throw Error(Failure::damaged, "the stored bytes fail their checksum");
  }
  co_return std::nullopt;
}

}  // namespace onehop::store
