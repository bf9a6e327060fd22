#include "onehop/store/gc/holds.hpp"

#include <boost/uuid/random_generator.hpp>
#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include "onehop/async/future.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {

Hold::Hold(const Holds& holds)
    : holds_(holds),
      key_(boost::uuids::random_generator()()),
      opened_(holds.database.write_time()),
      longest_(ceil<net::WriteTime::duration>(holds.database.instance.options.longest_upload)) {}

Hold::~Hold() {
  if (!has_items_ || commits_in_doubt_ > 0) return;
  try {
    const async::Future<> releasing(holds_.database.session.executor(), holds_.release(key_).run());
  } catch (const std::exception& error) {
    spdlog::warn("a hold is left to lapse: {}", error.what());
  }
}

// It lasts twice as long as it is relied on: the rest is for a writer that freezes as it sends its row.
net::BoundWrite Hold::add(std::string_view item) {
  check_age();
  has_items_ = true;
  return holds_.insert(opened_ + 2 * longest_, key_, item);
}

// A client that goes away must not leave the outcome in doubt, so this runs to its end.
Task<> Hold::commit(Task<> write) {
  return async::Future<>(holds_.database.session.executor(),
                         commit_in_time(shared_from_this(), std::move(write)))
      .get();
}

Task<> Hold::commit_in_time(std::shared_ptr<Hold> self, Task<> write) {
  self->check_age();
  ++self->commits_in_doubt_;
  co_await std::move(write);
  --self->commits_in_doubt_;
  self->check_age();
}

void Hold::check_age() const {
  if (age() <= longest_) return;
  throw Error(Failure::too_slow, fmt::format("the upload took longer than the limit of {}",
                                             ceil<std::chrono::seconds>(longest_)));
}

}  // namespace onehop::store
