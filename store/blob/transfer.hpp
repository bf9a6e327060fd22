// Moving a blob's bytes to and from its chunks, a bounded window of them at a time.
#pragma once

#include <functional>

#include "onehop/store/blob/chunks.hpp"
#include "onehop/store/blob/record.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store {

struct Source {
  // Fills the start of the space, and gives 0 at the end. It must throw if the bytes are cut short.
  std::function<Task<std::size_t>(std::span<char>)> read_some;
  std::optional<std::uint64_t> size{};  // if it is known
};

// Stores a blob's chunks, if it needs any. Nothing names them yet.
class Upload {
 public:
  Upload(Database& database, Chunks& chunks, const BlobOptions& options)
      : database_(database),
        chunks_(chunks),
        max_size_(options.max_size),
        window_(database, options.window) {}

  // Reads the source to its end, and gives the blob's id. The last chunks are then still on their way.
  Task<Digest> receive(Source source);
  std::uint64_t size() const { return size_; }

  // The blob's record, once every chunk is stored.
  Task<std::string> finish();
  // Runs the write of the row with that record. Until then the chunks are kept from the collector.
  Task<> commit(Task<> write) const { return hold_ ? hold_->commit(std::move(write)) : std::move(write); }

 private:
  Task<> extend(std::vector<Bytes>& run, Source& source);
  Digest keep_short(Bytes content);
  Task<std::vector<Digest>> hash(const std::vector<Bytes>& run, Hasher& whole) const;
  void check_size(std::uint64_t size) const;

  Database& database_;
  Chunks& chunks_;
  std::uint64_t max_size_;
  Window<Digest> window_;
  std::uint64_t size_ = 0;
  bool ended_ = false;
  std::optional<Bytes> inline_content_;
  std::string digests_;
  std::shared_ptr<Hold> hold_;
};

// A range of a blob, piece by piece. It reads ahead only while the pieces are being taken.
class Download {
 public:
  Download(Database& database, Chunks& chunks, const BlobOptions& options, BlobRecord record,
           std::uint64_t offset, std::uint64_t length);

  bool finished() const { return offset_ == end_; }
  Task<Bytes> next();

 private:
  Chunks& chunks_;
  BlobRecord record_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::size_t next_chunk_;  // to be asked for
  Window<Bytes> window_;
};

}  // namespace onehop::store
