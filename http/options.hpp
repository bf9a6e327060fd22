#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onehop/async/task.hpp"
#include "onehop/http/problem.hpp"

namespace onehop::http {

// Time limits are checked this often, so each may run over by as much.
inline constexpr Duration sweep_period = std::chrono::milliseconds(250);

// Limits are for one Server, and so for one thread.
struct ServerOptions {
  // Names, without a port, that the Host header may have besides localhost and loopback addresses.
  std::vector<std::string> allowed_hosts{};

  // Turns an exception from a handler into a reply. One for which it gives nothing, or which it lets
  // escape, is logged and answered with 500.
  std::function<std::optional<Problem>(const std::exception_ptr&)> translate{};

  std::size_t max_connections = 16384;       // further ones get 503 and are closed
  std::size_t max_requests = 1024;           // in progress; further ones get 503
  std::size_t max_header_bytes = 16 * 1024;  // the request line and all fields

  Duration header_timeout = std::chrono::seconds(10);  // for the whole head of a request
  Duration idle_timeout = std::chrono::seconds(120);   // between requests
  Duration stall_timeout = std::chrono::seconds(60);   // for a body or a reply that does not move
  Duration linger_timeout = std::chrono::seconds(5);   // for a refused upload to stop arriving
  Duration stop_grace = std::chrono::seconds(20);      // for requests in progress to finish after stop()

  // A client that has closed its sending side may have gone, or may be waiting for its reply. Only sending
  // tells which, so the handler is cancelled if it has sent nothing after this long.
  Duration half_close_grace = std::chrono::milliseconds(500);

  // A connection rests after a 503 for as long as Retry-After asked. Otherwise clients that try again at once
  // would starve the requests that were admitted.
  Duration shed_pause = std::chrono::seconds(1);
};

}  // namespace onehop::http
