#include "onehop/store/blob/transfer.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

// The chunks of larger blobs would sweep everything else out of the cache.
constexpr std::uint64_t largest_cached_blob = 4 << 20;

void check_size(std::uint64_t size, const BlobOptions& options) {
  if (size <= options.max_size) return;
  throw Error(Failure::too_large, fmt::format("the blob is above the limit of {} bytes", options.max_size));
}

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

Task<Uploaded> upload(Database& database, Chunks& chunks, const BlobOptions& options, Source source) {
  check_size(source.size.value_or(0), options);
  Bytes chunk = co_await read_chunk(source, 0);
  check_size(chunk.size(), options);
  if (chunk.size() <= largest_inline_blob) {
    co_return Uploaded{Digest::of(chunk), chunk.size(), BlobRecord::of_content(chunk)};
  }

  Hasher whole;
  std::uint64_t size = 0;
  std::string digests;
  Window<Digest> window(database, options.window);
  while (!chunk.empty()) {
    size += chunk.size();
    check_size(size, options);
    while (!window.has_room()) digests += (co_await window.next()).view();
    window.start(chunks.store(chunk));
    co_await async::offload(database.instance.cpu_pool.get_executor(), [&] { whole.add(chunk); });
    if (std::exchange(chunk, {}).size() < chunk_size) break;
    chunk = co_await read_chunk(source, size);
  }
  while (!window.empty()) digests += (co_await window.next()).view();
  co_return Uploaded{whole.finish(), size, BlobRecord::of_chunks(size, digests)};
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
