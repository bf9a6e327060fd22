#include "onehop/store/resumable.hpp"

#include <spdlog/spdlog.h>

#include "onehop/store/parallel.hpp"

namespace onehop::store {

Task<> ResumableJob::run(Units units, std::size_t width) {
  co_await in_parallel(width, units.count, [&](std::size_t index) { return run_unit(units, index); });
}

Task<> ResumableJob::run_unit(const Units& units, std::size_t index) {
  const std::string unit = units.name(index);
  std::optional<std::string> note;
  try {
    note = co_await recall(unit);
    if (note) {
      ++tally_.skipped;
    } else {
      const std::string result = co_await units.work(index);
      co_await record(unit, result);
      note = result;
      ++tally_.done;
    }
  } catch (const std::exception& error) {
    const std::string& reason = tally_.failures[unit] = net::without_values(error.what());
    spdlog::warn("{} failed, and the rest goes on: {}", unit, reason);
  }
  units.ended(note);
}

Task<std::optional<std::string>> ResumableJob::recall(std::string unit) const {
  const auto row = co_await select_(name_, unit).first();
  co_return row ? std::optional(std::get<0>(*row)) : std::nullopt;
}

Task<> ResumableJob::record(std::string unit, std::string note) const {
  co_await insert_(note, name_, unit).run({.timestamp = database_.write_time()});
}

}  // namespace onehop::store
