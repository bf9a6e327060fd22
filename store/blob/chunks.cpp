#include "onehop/store/blob/chunks.hpp"

#include <boost/asio/detached.hpp>
#include <spdlog/spdlog.h>

#include "onehop/async/offload.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {

namespace {

constexpr std::size_t chunks_per_look_up = 16;
constexpr std::size_t look_ups_per_hold = 1;
// Cassandra warns of a batch for more than ten partitions.
constexpr std::size_t marks_per_batch = 8;
constexpr std::size_t batches_of_marks = 2;
constexpr Duration hold_shared_for = std::chrono::milliseconds(100);

Task<> write_together(std::monostate /*lane*/, std::span<net::BoundWrite* const> writes) {
  net::Batch batch(cql::BatchType::unlogged);
  for (net::BoundWrite* write : writes) batch.add(std::move(*write));
  co_await std::move(batch).run();
}

}  // namespace

Chunks::Chunks(Database& database)
    : database_(database),
      look_ups_(database.session.executor(), {chunks_per_look_up, look_ups_per_hold},
                [this](const Hold* /*lane*/, auto look_ups) { return hold_and_look_up(look_ups); }),
      stored_marks_(database.session.executor(), {marks_per_batch, batches_of_marks}, write_together) {}

std::shared_ptr<Hold> Chunks::shared_hold() {
  std::shared_ptr<Hold> hold = shared_hold_.lock();
  if (!hold || hold->age() > hold_shared_for) shared_hold_ = hold = new_hold();
  return hold;
}

Task<Digest> Chunks::store(Bytes content, std::shared_ptr<Hold> hold, std::optional<Digest> known_id) {
  const auto cpu = database_.instance.cpu_pool.get_executor();
  if (!known_id) known_id = co_await async::offload(cpu, [&] { return Digest::of(content); });
  Presence chunk{*known_id};
  LookUp look_up{chunk, hold->add(chunk.id.view())};
  co_await look_ups_.submit(hold.get(), look_up);
  if (chunk.stored_in == local_dc() && chunk.written > chunk.condemned) {
    ++duplicates_;
    co_return chunk.id;
  }

  content = co_await async::offload(cpu, [&] { return seal(chunk.id.view(), content); });
  const net::WriteTime above_mark = chunk.condemned.value_or(net::WriteTime()) + net::WriteTime::duration(1);
  const net::WriteTime time = std::max(database_.write_time(), above_mark);
  const bool lone_node = database_.session.topology()->nodes.size() == 1;
  Task<> writing =
      insert_(content, lone_node ? std::optional<std::string_view>(local_dc()) : std::nullopt, chunk.id)
          .run({.timestamp = time});
  content = {};  // The request has its own copy.
  co_await std::move(writing);
  ++written_;
  // Nobody waits for this: if it is lost, the next upload of the chunk writes it again.
  if (!lone_node) asio::co_spawn(database_.session.executor(), record_stored(chunk.id, time), asio::detached);
  co_return chunk.id;
}

Task<> Chunks::record_stored(Digest id, net::WriteTime written) {
  net::BoundWrite mark = mark_stored_(written, local_dc(), id);
  co_await stored_marks_.submit({}, mark);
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
  try {
    if (std::optional<Bytes> content = co_await table_.read(id.view(), keep)) co_return std::move(*content);
    spdlog::error("chunk 0x{} is missing", id.hex());
  } catch (const Error& error) {
    if (error.kind() != Failure::damaged) throw;
  }
  // So that uploading the bytes again repairs them.
  co_await mark_stored_(database_.write_time(), "", id).run();
  throw Error(Failure::damaged, "a part of the stored bytes is missing or damaged");
}

}  // namespace onehop::store
