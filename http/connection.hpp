#pragma once

#include <boost/asio/cancellation_signal.hpp>

#include "onehop/http/router.hpp"
#include "onehop/http/stats.hpp"
#include "onehop/http/workspace.hpp"

namespace onehop::http {

// What the connections of one Server share.
struct Shared {
  Router router;
  ServerOptions options;
  Stats stats{};
  ReplyContext replies{};
  BodyBudget bodies{options.body_memory};
  WorkspacePool workspaces{options, replies};
};

// Serves the requests of one client in turn. It must outlive run(), whose end only the handler can hold up.
class Connection {
 public:
  Connection(const Executor& executor, FileDescriptor descriptor, Shared& shared);
  ~Connection();

  // To be spawned with cancellation_slot(). Throws if the client goes away in the middle of a reply.
  Task<> run();
  asio::cancellation_slot cancellation_slot() { return cancellation_.slot(); }

  Socket& socket() { return socket_; }

  // While a handler runs nothing reads the socket, so the server polls it and reports the events here.
  bool handling() const { return handling_; }
  void on_poll(short events);

  // Breaks the connection and cancels the handler.
  void abort();

 private:
  void advance();
  Task<> answer();
  std::optional<Problem> admit();
  Problem challenge();
  Problem explain_no_route();
  std::optional<Problem> shed();
  Problem explain(const std::exception_ptr& error) const;
  void record(int status);

  Shared& shared_;
  Socket socket_;
  asio::cancellation_signal cancellation_;
  std::unique_ptr<Workspace> workspace_;
  std::string client_;                    // only for the access log
  const Router::Entry* entry_ = nullptr;  // the present request's route
  std::optional<Instant> began_;          // of a request that is not yet answered
  bool surplus_;                          // beyond the limit on connections: accepted only to be told so
  bool handling_ = false;
  bool shed_ = false;
};

}  // namespace onehop::http
