#include "onehop/store/blob/chunks.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {

Task<Digest> Chunks::store(Bytes content) {
  const auto cpu = database_.instance.cpu_pool.get_executor();
  const Digest id = co_await async::offload(cpu, [&] { return Digest::of(content); });

  const net::WriteTime now = database_.write_time();
  co_await touch_(now, id).run({.timestamp = now});
  const Presence found = (co_await select_presence_(id).first()).value_or(Presence());
  if (found.written > found.condemned) {
    ++duplicates_;
    co_return id;
  }

  content = co_await async::offload(cpu, [&] { return seal(id.view(), content); });
  const net::WriteTime above_mark = found.condemned.value_or(net::WriteTime()) + net::WriteTime::duration(1);
  Task<> writing = table_.write(id.view(), content, std::max(now, above_mark));
  content = {};  // The request has its own copy.
  co_await std::move(writing);
  ++written_;
  co_return id;
}

Task<Bytes> Chunks::fetch(Digest id, ContentTable::Keep keep) {
  std::optional<Bytes> content = co_await table_.read(id.view(), keep);
  if (content) co_return std::move(*content);
  spdlog::error("chunk 0x{} is missing", id.hex());
  throw Error(Failure::damaged, "a part of the stored bytes is missing");
}

}  // namespace onehop::store
