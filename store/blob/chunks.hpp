#pragma once

#include "onehop/store/content_table.hpp"
#include "onehop/store/digest.hpp"

namespace onehop::store {

// Pieces of content, named by their hash, and stored once however many blobs hold them.
//
// `touched` and `condemned` let a collector work beside uploads. An upload writes the first and then reads
// the second; a collector does the reverse, so at least one of them sees the other. A collector deletes with
// the timestamp of its mark, and an upload that finds a mark writes the chunk again above it.
class Chunks {
 public:
  explicit Chunks(Database& database);

  Task<Digest> store(Bytes content);

  // For a chunk that something refers to, so its absence is an Error.
  Task<Bytes> fetch(Digest id, ContentTable::Keep keep);

 private:
  struct Presence {
    Digest id;
    std::optional<net::WriteTime> written{};
    std::optional<net::WriteTime> condemned{};
  };

  Task<> touch_and_look_up(std::span<Presence* const> chunks) const;

  Database& database_;
  std::int64_t& written_ = database_.stats.counter("chunks_written_total", "Chunks that uploads stored.");
  std::int64_t& duplicates_ =
      database_.stats.counter("chunks_deduplicated_total", "Chunks that uploads found already stored.");
  ContentTable table_{database_, "chunks", {.deletable = false, .small_rows = false}};
  Write<net::WriteTime, Digest> touch_{database_, "UPDATE $.chunks SET touched = ? WHERE key = ?"};
  // A quorum read repairs only what it selects. Naming `data` makes sure that a quorum holds the bytes.
  Query<Presence(std::vector<Digest>)> select_presence_{
      database_, "SELECT key, writetime(data), condemned FROM $.chunks WHERE key IN ?"};
  Coalescer<std::monostate, Presence> look_ups_;
};

}  // namespace onehop::store
