#include "onehop/store/series/series_seal.hpp"

#include "onehop/store/parallel.hpp"
#include "onehop/store/series/block.hpp"
#include "onehop/store/series/revision.hpp"
#include "onehop/store/ttl.hpp"

namespace onehop::store::series {
namespace {

// Every seal rewrites the tail, and every block costs a row and a partition. This balances the two.
constexpr std::size_t longest_tail = 1024;
constexpr std::size_t statements_per_batch = 256;
constexpr std::size_t writes_at_once = 4;

std::int32_t ttl_until(std::optional<Time> expiry, Time now) {
  return expiry ? ttl_of(std::chrono::milliseconds(*expiry - now + 1)) : 0;
}

class SeriesSeal {
 public:
  SeriesSeal(const SealContext& context, SeriesId series) : context_(context), doubt_{series, all_time, {}} {}

  Task<> run(Delta delta) {
    if (!delta.deletes) doubt_.range = Revision::days_of(delta.points);
    Segments stored = co_await archive_.segments(series_, repairing_ ? all_time : doubt_.range);
    if (delta.deletes) erase(std::exchange(stored, {}));

    Revision revision(std::move(stored), delta.points);
    Segments& segments = revision.segments();
    // What an interrupted seal wrote may be on too few replicas.
    for (std::size_t index = 0; repairing_ && index < segments.size(); ++index) {
      if (revision.points_for(index).empty() && segments[index].written > context_.found.committed)
        replace(segments, index, {&segments[index], 1});
    }
    co_await archive_.load(revision.touched(), ContentTable::Keep::no);
    put(revision.apply(std::bind_front(&SeriesSeal::split, this, std::cref(segments))));
    co_await store();
  }

 private:
  void erase(const Segments& segments) {
    for (const Segment& segment : segments) put_in_doubt(segment);
    archive_.erase_series(batch(), series_, just_before_);
  }

  // Cuts a segment's points into blocks of equal size. A tail that has grown too long keeps only the last.
  void split(const Segments& segments, std::size_t index, std::span<const Point> points) {
    const Segment& old = segments[index];
    const std::size_t in_tail = !old.is_tail() ? 0 : points.size() <= longest_tail ? points.size() : 1;
    Segments pieces;
    while (!points.empty()) {
      const std::size_t left = points.size() - std::min(in_tail, points.size());
      const std::size_t size = left == 0 ? in_tail : left / ((left + largest_block - 1) / largest_block);
      const Time until = size == points.size() ? old.until : points[size].time;
      Segment& piece = pieces.emplace_back(Segment::of(series_, until, points.first(size), stamp_));
      piece.ttl = ttl_until(context_.retention.raw_expiry(piece.last), now_);
      if (!piece.is_tail()) blocks_.push_back(archive_.put_block(piece));
      put_in_doubt(piece);
      points = points.subspan(size);
    }
    put_in_doubt(old);
    replace(segments, index, pieces);
  }

  // A segment's pieces go in one mutation. An interrupted seal may have split it otherwise, on replicas that
  // we have not heard from or in a write that is still on its way, so a repair deletes whatever lies between.
  void replace(const Segments& segments, std::size_t index, std::span<const Segment> pieces) {
    net::Batch& together = batch();
    if (repairing_) {
      const Time after = index == 0 ? all_time.from : segments[index - 1].until;
      together.add(archive_.erase_segments(series_, after, segments[index].until, just_before_));
    }
    for (const Segment& piece : pieces) together.add(archive_.put(series_, piece));
  }

  void put(const Rollups& rollups) {
    const Retention& retention = context_.retention;
    // A window whose points have partly expired is written below all others: it only fills a gap.
    const net::WriteTime below_all(net::WriteTime::duration(now_ / 1000));
    for (const Tier& tier : tiers) {
      const std::optional<Time> kept = retention.rollups[tier.index];
      for (const Aggregate& window : rollups[tier.index]) {
        const auto expiry = kept ? std::optional(window.start + tier.width + *kept) : std::nullopt;
        if (expiry && *expiry <= now_) continue;
        batch().add(archive_.put(series_, tier, Rollup::of(window), ttl_until(expiry, now_),
                                 window.start >= retention.first_complete_day(now_) ? stamp_ : below_all));
      }
    }
  }

  void put_in_doubt(const Segment& segment) {
    if (segment.is_tail()) return;
    doubt_.keys.push_back(segment.key);
    doubt_.range = {std::min(doubt_.range.from, window_start(segment.first, day)),
                    std::max(doubt_.range.to, segment.until)};
  }

  net::Batch& batch() {
    if (batches_.empty() || batches_.back().size() >= statements_per_batch)
      batches_.emplace_back(cql::BatchType::unlogged);
    return batches_.back();
  }

  Task<> store() {
    if (!doubt_.keys.empty()) co_await context_.reclaimer.record(doubt_);
    co_await in_parallel(writes_at_once, blocks_.size(), [this](std::size_t i) {
      return std::move(blocks_[i]).run(context_.claim.stamped());
    });
    for (net::Batch& together : batches_) {
      co_await context_.claim.keep();
      co_await std::move(together).run(context_.claim.stamped());
    }
  }

  const SealContext& context_;
  Archive& archive_ = context_.archive;
  const bool repairing_ = context_.found.interrupted();
  const net::WriteTime stamp_ = context_.claim.stamp();
  const net::WriteTime just_before_ = stamp_ - net::WriteTime::duration(1);
  const Time now_ = to_time(stamp_);
  Reclaimer::Doubt doubt_;
  const SeriesId& series_ = doubt_.series;
  std::vector<net::BoundWrite> blocks_;
  std::vector<net::Batch> batches_;
};

}  // namespace

Task<> seal_series(const SealContext& context, SeriesId series, Changes changes) {
  SeriesSeal seal(context, series);
  co_await seal.run(replay(std::exchange(changes, {})));
}

}  // namespace onehop::store::series
