// The row of a blob. Its key is the id and then the bucket's name. Its content is one byte for the layout,
// and
//   0: the blob itself, so that a small blob costs one read;
//   1: its size in 8 bytes, and the SHA-256 of each chunk.
#pragma once

#include <cstdint>

#include "onehop/store/digest.hpp"

namespace onehop::store {

// Measured: both 64 KiB and 1 MiB are slower. Stored blobs depend on it.
inline constexpr std::size_t chunk_size = 256 << 10;
inline constexpr std::size_t largest_inline_blob = 64 << 10;
// Its record fills half of the largest mutation that Cassandra takes by default.
inline constexpr std::uint64_t largest_possible_blob = std::uint64_t{64} << 30;

std::string blob_key(std::string_view bucket, const Digest& id);

class BlobRecord {
 public:
  static std::string of_content(std::string_view content);
  static std::string of_chunks(std::uint64_t size, std::string_view digests);

  // Throws Error if it is malformed.
  explicit BlobRecord(const Bytes& encoded);

  std::uint64_t size() const { return size_; }
  bool is_inline() const { return inline_; }
  const Bytes& content() const { return rest_; }

  Digest chunk(std::size_t index) const;
  std::size_t chunk_length(std::size_t index) const;

 private:
  bool inline_;
  std::uint64_t size_ = 0;
  Bytes rest_;
};

}  // namespace onehop::store
