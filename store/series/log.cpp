#include "onehop/store/series/log.hpp"

#include <spdlog/spdlog.h>

#include "onehop/async/offload.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store::series {
namespace {

constexpr int rows_per_page = 128;
constexpr std::size_t epochs_at_once = 4;
constexpr std::size_t most_bytes_inline = 512 * 1024;  // More are searched on another thread.

// An instance whose clock is wrong cannot tell.
bool is_closed(const Database& database, Epoch epoch) try {
  return epoch <= Calendar{database.terms()}.last_closed(database.write_time());
} catch (const Error&) {
  return false;
}

}  // namespace

Task<Log::Backlog> Log::backlog(Shard shard) const {
  Backlog backlog;
  auto pager = select_epochs_(shard).pages(5000, level_);
  while (const auto page = co_await pager.next()) {
    for (const auto& [epoch, points] : *page) backlog[epoch] += points;
  }
  co_return backlog;
}

Task<Log::Marks> Log::marks(Shard shard) const {
  co_return (co_await select_marks_(shard).first(level_)).value_or(Marks());
}

Task<> Log::read(Shard shard, Epoch epoch, std::function<void(std::string_view)> take_entries) const {
  const std::string name = partition_name(shard, epoch);
  auto pager = select_rows_(shard, epoch).pages(rows_per_page, level_);
  while (const auto page = co_await pager.next()) {
    for (const auto& [row] : *page) {
      const std::optional<Bytes> entries = unseal(name, row);
      if (!entries) {
        spdlog::error("a row of series_log with shard {} and epoch {} fails its checksum", shard, epoch);
        throw Error(Failure::damaged, "the stored bytes fail their checksum");
      }
      take_entries(*entries);
    }
  }
}

Task<> Log::drop(Shard shard, Backlog backlog, Epoch last) const {
  std::vector<Epoch> epochs;
  for (const auto& [epoch, points] : backlog) {
    if (epoch <= last) epochs.push_back(epoch);
  }
  co_await in_parallel(16, epochs.size(),
                       [&](std::size_t i) { return delete_rows_(shard, epochs[i]).run(level_); });
  co_await delete_epochs_(shard, last).run(level_);
}

Task<Bytes> Log::read_whole(Shard shard, Epoch epoch) const {
  const std::string name = partition_name(shard, epoch);
  if (const Cache::Item* item = database_.cache.find({this, name})) co_return item->value;

  const bool closed = is_closed(database_, epoch);
  std::string entries;
  co_await read(shard, epoch, [&](std::string_view row) { entries += row; });
  if (closed) database_.cache.insert({this, name}, entries, Clock::now());
  co_return Bytes(std::move(entries));
}

Task<> Log::find_unsealed(Shard shard, ChangesBySeries& changes) const {
  std::vector<std::pair<Epoch, ChangesBySeries>> found;
  for (const auto& [epoch, points] : co_await backlog(shard)) found.emplace_back(epoch, changes);
  if (found.empty()) co_return;

  co_await in_parallel(epochs_at_once, found.size(),
                       [&](std::size_t i) { return search(shard, found[i].first, found[i].second); });

  // An epoch is dropped only after it is marked as sealed, so those above the mark were read whole.
  const std::optional<Epoch> sealed = (co_await marks(shard)).sealed;
  for (const auto& [epoch, in_epoch] : found) {
    if (epoch <= sealed) {
      database_.cache.erase({this, partition_name(shard, epoch)});
    } else {
      for (const auto& [id, more] : in_epoch) changes[id] += more;
    }
  }
}

Task<> Log::search(Shard shard, Epoch epoch, ChangesBySeries& changes) const {
  const Bytes entries = co_await read_whole(shard, epoch);
  co_await async::offload_if(entries.size() > most_bytes_inline, database_.instance.cpu_pool.get_executor(),
                             [&] { sort_entries(entries, Take::listed_series, changes); });
}

}  // namespace onehop::store::series
