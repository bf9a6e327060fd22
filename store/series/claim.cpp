#include "onehop/store/series/claim.hpp"

namespace onehop::store::series {
namespace {

constexpr int leases_per_hold = 15;
constexpr int leases_per_renewal = 5;
// A seal deletes one microsecond below its stamp, and that too must beat all of the seal before.
constexpr net::WriteTime::duration stamp_gap(2);

}  // namespace

Task<Claim::State> Claim::peek(Shard shard) const {
  co_return (co_await select_(shard).first(level_)).value_or(State());
}

Task<std::optional<Claim::State>> Claim::take(Shard shard) {
  const State seen = co_await peek(shard);
  const net::WriteTime now = database_.write_time();
  if (seen.held_until > now && seen.stamp != stamps_[shard]) co_return std::nullopt;

  shard_ = shard;
  stamps_[shard] = std::max(now, seen.stamp.value_or(net::WriteTime()) + stamp_gap);
  cql::Nullable<net::WriteTime> previous;
  if (seen.stamp) previous.emplace(*seen.stamp);
  if (!co_await take_(stamp(), extended(), shard, previous).applied(level_)) co_return std::nullopt;
  co_return co_await peek(shard);  // The last holder may have gone on until just now.
}

Task<> Claim::confirm() {
  return require(hold_(extended(), shard_, stamp()));
}

Task<> Claim::keep() {
  if (Clock::now() > renew_at_) co_await confirm();
}

Task<> Claim::freeze(Epoch last) {
  return require(freeze_(last, extended(), shard_, stamp()));
}

Task<> Claim::commit(Epoch last, std::size_t series) {
  return require(commit_(last, stamp(), static_cast<std::int32_t>(series), shard_, stamp()));
}

Task<> Claim::release() {
  return require(hold_(net::WriteTime(), shard_, stamp()));
}

net::WriteTime Claim::extended() {
  const Duration lease = database_.terms().lease;
  renew_at_ = Clock::now() + leases_per_renewal * lease;
  return database_.write_time() + ceil<net::WriteTime::duration>(leases_per_hold * lease);
}

Task<> Claim::require(net::BoundConditionalWrite write) const {
  if (!co_await std::move(write).applied(level_)) throw ClaimLost();
}

}  // namespace onehop::store::series
