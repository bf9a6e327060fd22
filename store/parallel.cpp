#include "onehop/store/parallel.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/error.hpp>
#include <boost/asio/this_coro.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::store {
namespace {

struct Crew {
  Task<> take_turns() {
    while (next < count && !failure) {
      if (caller.cancelled() != asio::cancellation_type::none)
        throw boost::system::system_error(asio::error::operation_aborted);
      co_await work(next++);
    }
  }

  void leave(const std::exception_ptr& error) {
    if (!failure) failure = error;
    if (--members == 0) finished.wake();
  }

  IndexedWork work;
  std::size_t count;
  std::size_t members;
  asio::cancellation_state caller;
  std::size_t next = 0;
  std::exception_ptr failure{};
  async::Waiter finished{};
};

}  // namespace

Task<> in_parallel(std::size_t width, std::size_t count, IndexedWork work) {
  if (count == 1) co_return co_await work(0);
  const Executor executor = co_await asio::this_coro::executor;
  Crew crew{std::move(work), count, std::min(width, count), co_await asio::this_coro::cancellation_state};
  for (std::size_t left = crew.members; left > 0; --left)
    asio::co_spawn(executor, crew.take_turns(),
                   [&crew](const std::exception_ptr& error) { crew.leave(error); });
  if (crew.members > 0) co_await crew.finished.wait();
  if (crew.failure) std::rethrow_exception(crew.failure);
}

}  // namespace onehop::store
