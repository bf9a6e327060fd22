// Moving a message's contents to and from chunks.
#pragma once

#include "onehop/store/blob/transfer.hpp"
#include "onehop/store/mail/base64_lines.hpp"
#include "onehop/store/mail/memory.hpp"
#include "onehop/store/mail/split.hpp"

namespace onehop::store::mail {

struct Body {
  OptionalText text;
  OptionalText html;
};

class Contents {
 public:
  Contents(Database& database, const BlobOptions& options) : database_(database), options_(options) {}

  std::shared_ptr<Hold> new_hold() const { return chunks_.new_hold(); }
  // Gives a BlobRecord for each.
  Task<std::vector<std::string>> store(std::vector<Piece> contents, std::shared_ptr<Hold> hold);

  Download download(const std::string& content, std::uint64_t offset, std::uint64_t length) {
    return {database_, chunks_, options_, BlobRecord(Bytes(content)), offset, length};
  }
  // The text parts, joined, and likewise the HTML parts.
  Task<Body> body(const MessageRecord& message, MemoryShare& share);

  // Passes a range of the raw message to `write`, piece by piece.
  using Sink = std::function<Task<>(Bytes)>;
  Task<> copy_raw(const MessageRecord& message, std::int64_t offset, std::int64_t length, Sink write);

 private:
  Task<std::string> read(const MessageRecord& message, Extent extent);
  Task<> copy_base64(const MessageRecord& message, Segment segment, std::uint64_t offset,
                     std::uint64_t length, const Sink& write);

  Database& database_;
  BlobOptions options_;
  Chunks chunks_{database_};
};

}  // namespace onehop::store::mail
