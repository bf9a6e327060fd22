#pragma once

#include <memory>

#include "onehop/http/listeners.hpp"
#include "onehop/http/options.hpp"
#include "onehop/http/router.hpp"
#include "onehop/http/stats.hpp"

namespace onehop::http {

// The HTTP/1.1 server of one thread. Every call is made on that thread.
class Server {
 public:
  // `listener` is one of the sockets from listen_on().
  Server(Executor executor, FileDescriptor listener, Router router, ServerOptions options = {});
  ~Server();

  // Serves until stop() has been called and every handler has ended. Let it finish: do not cancel it.
  Task<> run();

  // Stops accepting and closes idle connections. Requests in progress are cancelled after `stop_grace`.
  void stop();

  // Tokens apply from the next request, and a certificate from the next connection.
  void replace(std::shared_ptr<const Credentials> credentials);

  const Router& router() const;
  const Stats& stats() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace onehop::http
