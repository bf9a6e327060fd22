#include "onehop/store/blob/listing.hpp"

#include "onehop/store/window.hpp"

namespace onehop::store {
namespace {

constexpr std::size_t additions_per_batch = 64;
constexpr std::size_t batches_per_partition = 4;
constexpr std::size_t partitions_at_once = 16;

// Cassandra fails a read that meets 100,000 tombstones. Ids are hashes, so a narrower range meets fewer.
constexpr int narrowing_step = 3;
constexpr int narrowest = 24;

// The greatest id that shares its first `bits` bits with this one.
Digest last_sharing(Digest id, std::size_t bits) {
  for (std::size_t i = bits / 8; i < Digest::size; ++i) id.bytes[i] |= 0xff >> (i == bits / 8 ? bits % 8 : 0);
  return id;
}

Digest successor(Digest id) {
  for (auto byte = id.bytes.rbegin(); byte != id.bytes.rend() && ++*byte == 0;) ++byte;
  return id;
}

}  // namespace

Listing::Listing(Database& database)
    : database_(database),
      additions_(database.session.executor(), {additions_per_batch, batches_per_partition},
                 std::bind_front(&Listing::add_together, this)) {}

Task<> Listing::add(std::string_view bucket, Buckets::Depth depth, BlobEntry entry, net::WriteTime time) {
  Addition addition{entry, time};
  co_await additions_.submit(Partition(bucket, entry.id.view().substr(0, depth)), addition);
}

Task<> Listing::add_together(const Partition& partition, std::span<Addition* const> additions) const {
  net::Batch batch(cql::BatchType::unlogged);
  for (const Addition* addition : additions) {
    batch.add(
        insert_(addition->time, addition->entry.size, partition.first, partition.second, addition->entry.id));
  }
  co_await std::move(batch).run();
}

Task<> Listing::remove(std::string_view bucket, Buckets::Depth depth, std::span<const BlobEntry> entries,
                       net::WriteTime time) {
  std::map<std::string_view, net::Batch> by_prefix;
  for (const BlobEntry& entry : entries) {
    for (std::size_t length = 0; length <= depth; ++length) {
      const std::string_view prefix = entry.id.view().substr(0, length);
      by_prefix.try_emplace(prefix, cql::BatchType::unlogged)
          .first->second.add(delete_(bucket, prefix, entry.id));
    }
  }
  Window<bool> window(database_, partitions_at_once);
  for (auto& [prefix, batch] : by_prefix) co_await window.add(std::move(batch).run({.timestamp = time}));
  co_await window.finish();
}

bool Listing::Walk::finished() const {
  return position_ == last_sharing({}, 0);
}

Task<std::vector<BlobEntry>> Listing::Walk::step(std::size_t limit) {
  for (;; narrowed_bits_ += narrowing_step) {
    try {
      co_return co_await read_depths(limit);
    } catch (const net::Error& error) {
      if (error.code() != cql::ErrorCode::read_failure || narrowed_bits_ >= narrowest) throw;
    }
  }
}

// Reads one partition at each depth, and keeps what lies before the point where any of them may hold more.
Task<std::vector<BlobEntry>> Listing::Walk::read_depths(std::size_t limit) {
  const Digest first = successor(position_);
  Digest horizon = last_sharing(first, std::max<std::size_t>(narrowed_bits_, depth_ * 8));
  std::map<Digest, std::int64_t> merged;
  for (std::size_t length = 0; length <= depth_; ++length) {
    const auto rows =
        co_await listing_
            .select_(bucket_, first.view().substr(0, length), position_, horizon, static_cast<int>(limit))
            .rows();
    for (const BlobEntry& entry : rows) merged.emplace(entry.id, entry.size);
    if (merged.size() >= limit) {
      merged.erase(std::next(merged.begin(), static_cast<std::ptrdiff_t>(limit)), merged.end());
      horizon = merged.rbegin()->first;
    }
  }

  position_ = horizon;
  std::vector<BlobEntry> entries;
  entries.reserve(merged.size());
  for (const auto& [id, size] : merged) entries.push_back({id, size});
  co_return entries;
}

}  // namespace onehop::store
