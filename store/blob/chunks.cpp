#include "onehop/store/blob/chunks.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {

namespace {

// Cassandra warns of a batch for more than ten partitions.
constexpr std::size_t chunks_per_look_up = 8;
constexpr std::size_t look_ups_at_once = 1;

}  // namespace

Chunks::Chunks(Database& database)
    : database_(database),
      look_ups_(database.session.executor(), {chunks_per_look_up, look_ups_at_once},
                [this](std::monostate /*lane*/, auto chunks) { return touch_and_look_up(chunks); }) {}

Task<Digest> Chunks::store(Bytes content) {
  const auto cpu = database_.instance.cpu_pool.get_executor();
  Presence chunk{co_await async::offload(cpu, [&] { return Digest::of(content); })};
  co_await look_ups_.submit({}, chunk);
  if (chunk.written > chunk.condemned) {
    ++duplicates_;
    co_return chunk.id;
  }

  content = co_await async::offload(cpu, [&] { return seal(chunk.id.view(), content); });
  const net::WriteTime above_mark = chunk.condemned.value_or(net::WriteTime()) + net::WriteTime::duration(1);
  Task<> writing = table_.write(chunk.id.view(), content, std::max(database_.write_time(), above_mark));
  content = {};  // The request has its own copy.
  co_await std::move(writing);
  ++written_;
  co_return chunk.id;
}

Task<> Chunks::touch_and_look_up(std::span<Presence* const> chunks) const {
  const net::WriteTime now = database_.write_time();
  net::Batch touches(cql::BatchType::unlogged);
  std::vector<Digest> ids;
  for (const Presence* chunk : chunks) {
    touches.add(touch_(now, chunk->id));
    ids.push_back(chunk->id);
  }
  co_await std::move(touches).run({.timestamp = now});
  for (const Presence& found :
       co_await select_presence_(ids).rows({.token = net::token_of(ids.front().view())})) {
    for (Presence* chunk : chunks) {
      if (chunk->id == found.id) *chunk = found;
    }
  }
}

Task<Bytes> Chunks::fetch(Digest id, ContentTable::Keep keep) {
  std::optional<Bytes> content = co_await table_.read(id.view(), keep);
  if (content) co_return std::move(*content);
  spdlog::error("chunk 0x{} is missing", id.hex());
  throw Error(Failure::damaged, "a part of the stored bytes is missing");
}

}  // namespace onehop::store
