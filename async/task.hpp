#pragma once

#include <chrono>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace onehop {

namespace asio = boost::asio;

// A concrete executor: Asio's default, type-erased one costs microseconds per request.
using Executor = asio::io_context::executor_type;

// A lazy coroutine. Once its caller is cancelled, its next co_await throws.
template <class T = void>
using Task = asio::awaitable<T, Executor>;
inline constexpr asio::use_awaitable_t<Executor> use_task;

using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Instant = Clock::time_point;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

namespace async {

Task<> sleep_until(Instant time);
Task<> sleep_for(Duration duration);

}  // namespace async
}  // namespace onehop
