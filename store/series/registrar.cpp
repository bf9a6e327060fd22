#include "onehop/store/series/registrar.hpp"

#include <set>

namespace onehop::store::series {
namespace {

// A notice is stamped this many waits before its end, as all that are stored were. So the longer one wins.
constexpr int waits_before_stamp = 31;
constexpr std::size_t series_per_step = 4096;
constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

}  // namespace

Task<> Registrar::ensure(const Batch& batch) {
  if (Clock::now() > valid_until_) co_await read_notices();
  for (std::size_t next = 0; next < batch.series();) {
    const net::WriteTime now = database_.write_time();
    std::vector<Series> unknown;
    std::vector<std::uint64_t> fingerprints;
    for (; next < batch.series() && unknown.size() < series_per_step; ++next) {
      const SeriesId& id = batch.id(next);
      const net::WriteTime until = suspended_until_[id.slot()];
      const std::uint64_t fingerprint = hash_value(id) ^ until.time_since_epoch().count() * golden_ratio;
      if (known_.contains(fingerprint)) continue;
      unknown.push_back({id, std::string(batch.key(next))});
      if (now > until) fingerprints.push_back(fingerprint);
    }
    if (unknown.empty()) break;
    co_await catalog_.add(unknown);
    registered_ += std::ssize(unknown);
    for (const std::uint64_t fingerprint : fingerprints) known_.add(fingerprint);
  }
}

Task<> Registrar::read_notices() {
  const Instant sent = Clock::now();
  for (const auto& [slot, until] : co_await select_notices_().rows())
    suspended_until_.at(slot) = std::max(suspended_until_.at(slot), until);
  valid_until_ = std::max(valid_until_, sent + database_.terms().lease);
}

Task<net::WriteTime> Registrar::suspend(std::span<const Series> series) {
  const Terms& terms = database_.terms();
  const auto wait = ceil<net::WriteTime::duration>(std::max(terms.lease, terms.between_instances()));
  const net::WriteTime until = database_.write_time() + wait;

  std::set<Slot> slots;
  for (const Series& one : series) slots.insert(one.id.slot());
  net::Batch notices(cql::BatchType::unlogged);
  for (const Slot slot : slots) notices.add(post_notice_(until, slot));
  co_await std::move(notices).run({.timestamp = until - waits_before_stamp * wait});
  co_await async::sleep_for(wait);
  co_return until;
}

}  // namespace onehop::store::series
