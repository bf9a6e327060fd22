#include "onehop/store/gc/collector.hpp"

#include <random>

#include "onehop/store/gc/digest_filter.hpp"
#include "onehop/store/gc/scan.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store {
namespace {

struct ChunkRow {
  cql::Raw key;
};
constexpr std::int32_t chunks_per_page = 200;

net::RequestOptions stamped(net::WriteTime time) {
  return {.consistency = in_every_dc.consistency, .timestamp = time};
}

}  // namespace

// Half of the memory is for the filter, and half for suspects. Each time that these fill theirs, the rows are
// read once more.
Task<GcTally> Collector::run() {
  const GcOptions& options = collection_.options;
  GcTally& tally = collection_.tally = {};
  // Whichever instance stamps a write from now on stamps it above the cutoff, and so above our deletes.
  collection_.cutoff = database_.write_time() - ceil<net::WriteTime::duration>(std::max(
                                                    options.grace, database_.terms().between_instances()));

  DigestFilter used(options.memory / 2, std::mt19937_64(std::random_device()())());
  const Referrer::Visit note = std::bind_front(&DigestFilter::add, &used);
  co_await list_held_chunks(note);
  for (const auto& referrer : referrers_) co_await referrer->survey(note);

  const std::size_t most_suspects = options.memory / 2 / sizeof(Suspect);
  std::vector<Suspect> suspects;
  Scan<ChunkRow> scan(collection_, "chunks", "key", chunks_per_page);
  while (const auto page = co_await scan.next()) {
    std::vector<Digest> unused;
    for (const ChunkRow& row : *page) {
      ++tally.chunks_seen;
      if (const Digest id = Digest::from_bytes(row.key.bytes); !used.may_contain(id)) unused.push_back(id);
    }
    if (suspects.size() + unused.size() > most_suspects) co_await remove_unused(std::exchange(suspects, {}));
    if (!unused.empty()) suspects.reserve(most_suspects);
    for (const auto& suspect : co_await gather(database_, Collection::rows_at_once, unused.size(),
                                               [&](std::size_t i) { return condemn(unused[i]); })) {
      if (suspect) suspects.push_back(*suspect);
    }
  }
  co_await remove_unused(std::move(suspects));
  co_return tally;
}

Task<> Collector::list_held_chunks(Referrer::Visit visit) {
  return collection_.list_held([visit = std::move(visit)](std::string_view item) {
    if (item.size() == Digest::size) visit(Digest::from_bytes(item));
  });
}

Task<std::optional<Collector::Suspect>> Collector::condemn(Digest id) {
  co_await collection_.rate.take(2);
  const auto row = co_await select_written_(id).first(in_every_dc);
  const std::optional<net::WriteTime> written = row ? std::max(row->data, row->stored_in) : std::nullopt;
  if (!written || *written >= collection_.cutoff) co_return std::nullopt;
  if (!collection_.options.dry_run) co_await mark_(*written, id).run(stamped(*written));
  co_return Suspect{id, *written};
}

Task<> Collector::remove_unused(std::vector<Suspect> suspects) {
  if (suspects.empty() || collection_.options.dry_run) {
    collection_.tally.chunks_removed += std::ssize(suspects);
    co_return;
  }
  std::ranges::sort(suspects, {}, &Suspect::id);
  const Referrer::Visit spare = [&suspects](const Digest& id) {
    for (Suspect& suspect : std::ranges::equal_range(suspects, id, {}, &Suspect::id)) suspect.in_use = true;
  };
  co_await list_held_chunks(spare);
  for (const auto& referrer : referrers_) co_await referrer->list_chunks(spare);
  std::erase_if(suspects, std::mem_fn(&Suspect::in_use));

  Window<> window(database_, Collection::rows_at_once);
  for (std::size_t done = 0; done < suspects.size(); ++done) {
    collection_.progress.set({"removing chunks", done, suspects.size()});
    co_await window.add(remove(suspects[done]));
  }
  co_await window.finish();
}

Task<> Collector::remove(Suspect suspect) {
  co_await collection_.rate.take();
  co_await delete_(suspect.id).run(stamped(suspect.written));
  ++collection_.tally.chunks_removed;
  ++removals_;
}

}  // namespace onehop::store
