#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <thread>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "http/client.hpp"
#include "onehop/async/waiter.hpp"
#include "onehop/http/server.hpp"

namespace onehop::http {

// A server on a thread of its own, with the small routes of fixture.cpp. It starts when it is first needed,
// so a test can set `options` before that.
class ServerTest : public testing::Test {
 protected:
  void TearDown() override;

  std::uint16_t port();
  Client connect() { return Client(port()); }
  Reply ask(std::string_view request) { return connect().ask(request); }

  // These act on the server's thread and wait for it.
  Stats stats();
  void stop();
  void release_parked();

  // Waits for run() to return.
  void join() { thread_.join(); }

  // A connection whose request is in the handler of /park, which waits for release_parked().
  Client park();

  static bool eventually(const std::function<bool()>& condition);

  ServerOptions options;
  std::atomic<int> cancelled = 0;       // handlers
  std::atomic<int> pieces_written = 0;  // by /stream

 private:
  Router routes();
  void on_server_thread(std::function<void()> action);
  Task<> reply_after(Exchange& exchange, Task<> wait);
  Task<> stream(Exchange& exchange);

  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  async::Event parked_;
  std::optional<Server> server_;
  std::uint16_t port_ = 0;
  std::thread thread_;
};

inline constexpr std::size_t piece_size = 1024 * 1024;
inline constexpr std::size_t echo_limit = 4 * 1024 * 1024;

// Bytes that do not repeat soon, so that a misplaced one shows.
std::string varied_bytes(std::size_t size);

}  // namespace onehop::http
