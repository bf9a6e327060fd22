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
                [this](std::monostate /*lane*/, auto look_ups) { return hold_and_look_up(look_ups); }) {}

Task<Digest> Chunks::store(Bytes content, std::shared_ptr<Hold> hold) {
  const auto cpu = database_.instance.cpu_pool.get_executor();
  Presence chunk{co_await async::offload(cpu, [&] { return Digest::of(content); })};
  LookUp look_up{chunk, hold->add(chunk.id.view())};
  co_await look_ups_.submit({}, look_up);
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

Task<> Chunks::hold_and_look_up(std::span<LookUp* const> look_ups) const {
  net::Batch holding(cql::BatchType::unlogged);
  std::vector<Digest> ids;
  for (LookUp* look_up : look_ups) {
    holding.add(std::move(look_up->holding));
    ids.push_back(look_up->chunk.id);
  }
  co_await std::move(holding).run();
  for (const Presence& found :
       co_await select_presence_(ids).rows({.token = net::token_of(ids.front().view())})) {
    for (LookUp* look_up : look_ups) {
      if (look_up->chunk.id == found.id) look_up->chunk = found;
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
