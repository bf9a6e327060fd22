#include "onehop/store/series/reclaimer.hpp"

#include <set>

#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr std::size_t doubts_per_row = 128;
constexpr int rows_per_page = 64;
constexpr std::size_t requests_at_once = 64;

void write_doubt(cql::Writer out, const Reclaimer::Doubt& doubt) {
  out.raw(doubt.series.view());
  out.number(doubt.range.from);
  out.number(doubt.range.to);
  out.int_count(doubt.keys.size());
  for (const std::string& key : doubt.keys) out.raw(key);
}

Reclaimer::Doubt read_doubt(cql::Reader& in) {
  Reclaimer::Doubt doubt{
      SeriesId::from_bytes(in.raw(SeriesId::size)), {in.number<Time>(), in.number<Time>()}, {}};
  doubt.keys.resize(in.count(Segment::key_size));
  for (std::string& key : doubt.keys) key = in.raw(Segment::key_size);
  return doubt;
}

}  // namespace

Reclaimer::Reclaimer(Database& database, Archive& archive, Claim& claim, const net::RequestOptions& level)
    : database_(database),
      archive_(archive),
      claim_(claim),
      level_(level),
      recordings_(database.session.executor(), {doubts_per_row, 1},
                  std::bind_front(&Reclaimer::record_together, this)) {}

Task<> Reclaimer::record(const Doubt& doubt) {
  return recordings_.submit(doubt.series.shard(), doubt);
}

Task<> Reclaimer::record_together(Shard shard, std::span<const Doubt* const> doubts) {
  std::string row;
  for (const Doubt* doubt : doubts) write_doubt(cql::Writer(row), *doubt);
  return insert_(row, shard, claim_.stamp(), ++rows_).run(claim_.stamped());
}

Task<> Reclaimer::settle(Shard shard) {
  bool any = false;
  auto pager = select_(shard, claim_.stamp()).pages(rows_per_page, level_);
  while (const auto page = co_await pager.next()) {
    std::vector<Doubt> doubts;
    for (const auto& [row] : *page) {
      for (cql::Reader in(row); !in.rest().empty(); any = true) doubts.push_back(read_doubt(in));
    }
    co_await settle(std::move(doubts));
  }
  if (any) co_await delete_(shard, claim_.stamp()).run(claim_.stamped());
}

Task<> Reclaimer::settle(std::vector<Doubt> doubts) {
  std::vector<std::string> unused;
  co_await in_parallel(requests_at_once, doubts.size(),
                       [&](std::size_t i) { return find_unused(doubts[i], unused); });
  if (unused.empty()) co_return co_await claim_.keep();

  co_await claim_.confirm();  // Or what we read may have been a later seal's unfinished work.
  co_await in_parallel(requests_at_once, unused.size(),
                       [&](std::size_t i) { return archive_.erase_block(unused[i]).run(claim_.stamped()); });
  reclaimed_ += std::ssize(unused);
}

Task<> Reclaimer::find_unused(const Doubt& doubt, std::vector<std::string>& unused) {
  std::set<std::string> used;
  for (Segment& segment : co_await archive_.segments(doubt.series, doubt.range))
    used.insert(std::move(segment.key));
  std::ranges::copy_if(doubt.keys, std::back_inserter(unused),
                       [&](const std::string& key) { return !used.contains(key); });
}

}  // namespace onehop::store::series
