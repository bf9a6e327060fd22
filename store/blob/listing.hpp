#pragma once

#include "onehop/store/blob/buckets.hpp"
#include "onehop/store/coalescer.hpp"

namespace onehop::store {

struct BlobEntry {
  Digest id;
  std::int64_t size = 0;
};

// The ids in each bucket, in order. An id is listed before its blob's row is written and unlisted after that
// is deleted, with the same timestamps. So a crash can leave an entry without a blob, but never hide a blob.
//
// A small bucket is one partition: listing it is one read, and uploads that arrive together share one
// mutation. As it grows, new ids go to partitions chosen by their first byte, and then by their first two
// (see Buckets). Old entries stay where they are, and a walk merges the depths.
class Listing {
 public:
  explicit Listing(Database& database);

  Task<> add(std::string_view bucket, Buckets::Depth depth, BlobEntry entry, net::WriteTime time);
  Task<> remove(std::string_view bucket, Buckets::Depth depth, std::span<const BlobEntry> entries,
                net::WriteTime time);

  class Walk {
   public:
    Walk(const Listing& listing, std::string bucket, Buckets::Depth depth, const Digest& after)
        : listing_(listing), bucket_(std::move(bucket)), depth_(depth), position_(after) {}

    // Up to `limit` further entries, and perhaps none although the walk is not finished.
    Task<std::vector<BlobEntry>> step(std::size_t limit);

    bool finished() const;
    const Digest& position() const { return position_; }  // Every entry up to this id has been given.

   private:
    Task<std::vector<BlobEntry>> read_depths(std::size_t limit);

    const Listing& listing_;
    std::string bucket_;
    Buckets::Depth depth_;
    Digest position_;
    int narrowed_bits_ = 0;  // A step covers at most one part in 2 ** narrowed_bits_ of all ids.
  };

 private:
  using Partition = std::pair<std::string, std::string>;  // bucket and prefix
  struct Addition {
    BlobEntry entry;
    net::WriteTime time;
  };

  Task<> add_together(const Partition& partition, std::span<Addition* const> additions) const;

  Database& database_;
  Write<net::WriteTime, std::int64_t, std::string_view, std::string_view, Digest> insert_{
      database_,
      "UPDATE $.listing USING TIMESTAMP ? SET size = ? WHERE bucket = ? AND prefix = ? AND id = ?"};
  Write<std::string_view, std::string_view, Digest> delete_{
      database_, "DELETE FROM $.listing WHERE bucket = ? AND prefix = ? AND id = ?"};
  Query<BlobEntry(std::string_view, std::string_view, Digest, Digest, std::int32_t)> select_{
      database_,
      "SELECT id, size FROM $.listing WHERE bucket = ? AND prefix = ? AND id > ? AND id <= ? LIMIT ?"};
  Coalescer<Partition, Addition> additions_;
};

}  // namespace onehop::store
