#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "onehop/async/task.hpp"
#include "onehop/http/access.hpp"
#include "onehop/http/problem.hpp"
#include "onehop/http/tls.hpp"

namespace onehop::http {

// Time limits are checked this often, so each may run over by as much.
inline constexpr Duration sweep_period = std::chrono::milliseconds(250);

// What can be replaced while a server runs. Any number of threads may share one.
struct Credentials {
  std::optional<Tokens> tokens{};                    // Without them, everybody may do everything.
  std::shared_ptr<const Certificate> certificate{};  // With one, the server speaks only HTTPS.
};

// A request that has ended, for the access log. What is not known is empty.
struct Served {
  std::string_view id;
  std::string_view client;  // its IP address
  std::string_view token_name;
  std::string_view method;
  std::string_view path;  // percent-encoded, without the query
  std::string_view route;
  int status;
  std::uint64_t bytes;  // of the reply's body
  Duration duration;
};

// Limits are for one Server, and so for one thread.
struct ServerOptions {
  // Names, without a port, that the Host header may have besides localhost and loopback addresses.
  std::vector<std::string> allowed_hosts{};
  // Only beside tokens, which a page that points its own name at the server does not have.
  bool any_host = false;

  std::shared_ptr<const Credentials> credentials = std::make_shared<Credentials>();

  // Must neither block nor throw.
  std::function<void(const Served&)> access_log{};

  // Turns an exception from a handler into a reply. One for which it gives nothing, or which it lets
  // escape, is logged and answered with 500.
  std::function<std::optional<Problem>(const std::exception_ptr&)> translate{};

  std::size_t max_connections = 16384;       // further ones get 503 and are closed
  std::size_t max_requests = 1024;           // in progress; further ones get 503
  std::size_t max_header_bytes = 16 * 1024;  // the request line and all fields
  std::uint64_t body_memory = 512 << 20;     // for bodies that are read whole; further ones get 503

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
