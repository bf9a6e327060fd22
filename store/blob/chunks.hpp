#pragma once

#include "onehop/store/content_table.hpp"
#include "onehop/store/digest.hpp"
#include "onehop/store/gc/holds.hpp"

namespace onehop::store {

// Pieces of content, named by their hash, and stored once however many blobs hold them.
//
// An upload holds a chunk and only then looks for it. If it finds a collector's mark, `condemned`, it writes
// the chunk again above the mark. gc/collector.hpp says why that is enough.
class Chunks {
 public:
  explicit Chunks(Database& database);

  // For a write that stores chunks, and then commits the row that names them.
  std::shared_ptr<Hold> new_hold() const { return std::make_shared<Hold>(holds_); }
  // For one that has all its bytes, and so ends soon. Those that begin together share the cost of a hold.
  std::shared_ptr<Hold> shared_hold();

  Task<Digest> store(Bytes content, std::shared_ptr<Hold> hold, std::optional<Digest> known_id = {});

  // For a chunk that something refers to, so its absence is an Error.
  Task<Bytes> fetch(Digest id, ContentTable::Keep keep);

 private:
  struct Presence {
    Digest id;
    std::optional<std::string> stored_in{};
    std::optional<net::WriteTime> written{};
    std::optional<net::WriteTime> condemned{};
  };
  struct LookUp {
    Presence& chunk;
    net::BoundWrite holding;
  };

  Task<> hold_and_look_up(std::span<LookUp* const> look_ups) const;

  Task<> record_stored(Digest id, net::WriteTime written);
  const std::string& local_dc() const { return database_.session.topology()->local_dc; }

  Database& database_;
  std::int64_t& written_ = database_.stats.counter("chunks_written_total", "Chunks that uploads stored.");
  std::int64_t& duplicates_ =
      database_.stats.counter("chunks_deduplicated_total", "Chunks that uploads found already stored.");
  ContentTable table_{database_, "chunks", {.deletable = false, .small_rows = false}};
  Holds holds_{database_};
  std::weak_ptr<Hold> shared_hold_;
  Query<Presence(std::vector<Digest>)> select_presence_{
      database_, "SELECT key, stored_in, writetime(stored_in), condemned FROM $.chunks WHERE key IN ?"};
  // A hold is one partition, so its additions share a mutation and a sync of the commit log.
  Coalescer<const Hold*, LookUp> look_ups_;

  // Finding `data` itself would prove nothing, since one replica may hold it, and would cost a whole read. So
  // `stored_in` is written once a data centre has acknowledged the bytes, and with their timestamp. A lone
  // node has acknowledged whatever it holds, and gets both at once.
  Write<std::string_view, std::optional<std::string_view>, Digest> insert_{
      database_, "UPDATE $.chunks SET data = ?, stored_in = ? WHERE key = ?"};
  Write<net::WriteTime, std::string_view, Digest> mark_stored_{
      database_, "UPDATE $.chunks USING TIMESTAMP ? SET stored_in = ? WHERE key = ?"};
  Coalescer<std::monostate, net::BoundWrite> stored_marks_;
};

}  // namespace onehop::store
