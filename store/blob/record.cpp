#include "onehop/store/blob/record.hpp"

#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

constexpr char inline_layout = 0;
constexpr char chunked_layout = 1;
constexpr std::size_t chunked_header = 1 + sizeof(std::uint64_t);

}  // namespace

std::string blob_key(std::string_view bucket, const Digest& id) {
  std::string key;
  key.reserve(Digest::size + bucket.size());
  key.append(id.view()).append(bucket);
  return key;
}

std::string BlobRecord::of_content(std::string_view content) {
  return std::string(1, inline_layout).append(content);
}

std::string BlobRecord::of_chunks(std::uint64_t size, std::string_view digests) {
  std::string encoded(1, chunked_layout);
  cql::Writer out(encoded);
  out.number(size);
  out.raw(digests);
  return encoded;
}

BlobRecord::BlobRecord(const Bytes& encoded) : inline_(encoded.view().starts_with(inline_layout)) {
  if (inline_) {
    rest_ = encoded.slice(1);
    size_ = rest_.size();
    return;
  }
  if (encoded.view().starts_with(chunked_layout) && encoded.size() >= chunked_header) {
    size_ = cql::Reader(encoded.view().substr(1)).number<std::uint64_t>();
    rest_ = encoded.slice(chunked_header);
    if (size_ <= largest_possible_blob &&
        rest_.size() == (size_ + chunk_size - 1) / chunk_size * Digest::size)
      return;
  }
  throw Error(Failure::damaged, "the blob's record is malformed");
}

Digest BlobRecord::chunk(std::size_t index) const {
  return Digest::from_bytes(rest_.view().substr(index * Digest::size, Digest::size));
}

std::size_t BlobRecord::chunk_length(std::size_t index) const {
  return std::min<std::uint64_t>(chunk_size, size_ - index * chunk_size);
}

}  // namespace onehop::store
