#include "onehop/store/blob/transfer.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

// The chunks of larger blobs would sweep everything else out of the cache.
constexpr std::uint64_t largest_cached_blob = 4 << 20;

// The next chunk, after `offset` bytes. Only the last is short, and it may be empty.
Task<Bytes> read_chunk(Source& source, std::uint64_t offset) {
  const std::size_t capacity =
      std::min<std::uint64_t>(chunk_size, source.size ? *source.size - offset : chunk_size);
  auto buffer = std::make_shared_for_overwrite<char[]>(capacity);
  std::size_t filled = 0;
  while (filled < capacity) {
    const std::size_t more = co_await source.read_some({buffer.get() + filled, capacity - filled});
    if (more == 0) break;
    filled += more;
  }
  const std::string_view view(buffer.get(), filled);
  co_return Bytes(std::move(buffer), view);
}

}  // namespace

Task<Digest> Upload::receive(Source source) {
  check_size(source.size.value_or(0));
  Bytes chunk = co_await read_chunk(source, 0);
  if (chunk.size() < chunk_size) {
    check_size(size_ = chunk.size());
    const Digest id = Digest::of(chunk);
    if (size_ <= largest_inline_blob) {
      inline_content_ = std::move(chunk);
    } else {
      hold_ = chunks_.shared_hold();
      window_.start(chunks_.store(std::move(chunk), hold_, id));
    }
    co_return id;
  }

  hold_ = chunks_.new_hold();
  Hasher whole;
  while (!chunk.empty()) {
    check_size(size_ += chunk.size());
    while (!window_.has_room()) digests_ += (co_await window_.next()).view();
    window_.start(chunks_.store(chunk, hold_));
    co_await async::offload(database_.instance.cpu_pool.get_executor(), [&] { whole.add(chunk); });
    if (std::exchange(chunk, {}).size() < chunk_size) break;
    chunk = co_await read_chunk(source, size_);
  }
  co_return whole.finish();
}

Task<std::string> Upload::finish() {
  if (inline_content_) co_return BlobRecord::of_content(*inline_content_);
  while (!window_.empty()) digests_ += (co_await window_.next()).view();
  co_return BlobRecord::of_chunks(size_, digests_);
}

void Upload::check_size(std::uint64_t size) const {
  if (size <= max_size_) return;
  throw Error(Failure::too_large, fmt::format("the blob is above the limit of {} bytes", max_size_));
}

Download::Download(Database& database, Chunks& chunks, const BlobOptions& options, BlobRecord record,
                   std::uint64_t offset, std::uint64_t length)
    : chunks_(chunks),
      record_(std::move(record)),
      offset_(offset),
      end_(offset + length),
      next_chunk_(offset / chunk_size),
      window_(database, options.window) {}

Task<Bytes> Download::next() {
  if (record_.is_inline()) {
    const std::uint64_t start = std::exchange(offset_, end_);
    co_return record_.content().slice(start, end_ - start);
  }

  const auto keep = ContentTable::Keep{record_.size() <= largest_cached_blob};
  while (next_chunk_ * chunk_size < end_ && window_.has_room() && !window_.ahead()) {
    window_.start(chunks_.fetch(record_.chunk(next_chunk_++), keep));
  }

  const Bytes chunk = co_await window_.next();
  if (chunk.size() != record_.chunk_length(offset_ / chunk_size)) {
    throw Error(Failure::damaged, "a part of the stored bytes has the wrong length");
  }
  Bytes piece = chunk.slice(offset_ % chunk_size, end_ - offset_);
  offset_ += piece.size();
  co_return piece;
}

}  // namespace onehop::store
