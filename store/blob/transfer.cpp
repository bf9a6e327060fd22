#include "onehop/store/blob/transfer.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store {
namespace {

// The chunks of larger blobs would sweep everything else out of the cache.
constexpr std::uint64_t largest_cached_blob = 4 << 20;
// The chunks of a run share their trips to the pool and to Cassandra, each of which costs as much as a hash.
constexpr std::size_t chunks_per_run = 4;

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
  Hasher whole;
  while (!ended_) {
    std::vector<Bytes> run;
    co_await extend(run, source);
    if (size_ < chunk_size) co_return keep_short(run.empty() ? Bytes() : std::move(run.front()));
    // Only now, so that a client who sends little or nothing takes nothing from the others.
    const Loan more_chunks(database_, chunks_per_run - 1);
    while (!ended_ && run.size() <= more_chunks.size()) co_await extend(run, source);

    if (!hold_) hold_ = ended_ ? chunks_.shared_hold() : chunks_.new_hold();
    const std::vector<Digest> ids = co_await hash(run, whole);
    for (std::size_t i = 0; i < run.size(); ++i) {
      while (window_.ready() || !window_.has_room()) digests_ += (co_await window_.next()).view();
      window_.start(chunks_.store(std::move(run[i]), hold_, ids[i]));
    }
  }
  co_return whole.finish();
}

Task<> Upload::extend(std::vector<Bytes>& run, Source& source) {
  Bytes chunk = co_await read_chunk(source, size_);
  check_size(size_ += chunk.size());
  ended_ = chunk.size() < chunk_size || size_ == source.size;
  if (!chunk.empty()) run.push_back(std::move(chunk));
}

// The blob and its one chunk have the same hash.
Digest Upload::keep_short(Bytes content) {
  const Digest id = Digest::of(content);
  if (content.size() <= largest_inline_blob) {
    inline_content_ = std::move(content);
  } else {
    hold_ = chunks_.shared_hold();
    window_.start(chunks_.store(std::move(content), hold_, id));
  }
  return id;
}

// Each chunk alone on one thread, and as part of the whole on another.
Task<std::vector<Digest>> Upload::hash(const std::vector<Bytes>& run, Hasher& whole) const {
  std::vector<Digest> ids;
  const std::array<std::function<void(const Bytes&)>, 2> passes{
      [&](const Bytes& chunk) { ids.push_back(Digest::of(chunk)); },
      [&](const Bytes& chunk) { whole.add(chunk); }};
  co_await in_parallel(passes.size(), passes.size(), [&](std::size_t i) {
    return async::offload(database_.instance.cpu_pool.get_executor(),
                          [&, i] { std::ranges::for_each(run, passes[i]); });
  });
  co_return ids;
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
