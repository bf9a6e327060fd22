#include "onehop/http/server.hpp"

#include <list>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include "onehop/async/scope.hpp"
#include "onehop/http/connection.hpp"

namespace onehop::http {
namespace {

// This many connections beyond the limit are accepted to be told so. The rest wait in the kernel's backlog.
constexpr std::size_t max_surplus = 64;
constexpr auto accept_pause = std::chrono::milliseconds(50);

}  // namespace

class Server::Impl {
 public:
  Impl(Executor executor, FileDescriptor listener, Router router, ServerOptions options)
      : executor_(std::move(executor)),
        shared_{std::move(router), std::move(options)},
        listener_(std::in_place, executor_, std::move(listener)) {
    std::vector<RouteStats>& routes = shared_.stats.routes;
    for (const Router::Entry& entry : shared_.router.entries())
      routes.push_back({entry.route.method, entry.route.pattern});
    routes.push_back({"any", "unmatched"});
  }

  Task<> run() {
    shared_.replies.refresh();
    sweeper_.spawn(sweep_periodically());
    while (!stopping()) co_await accept_next();
    listener_.reset();
    while (!connections_.empty()) co_await connection_ended_.wait();
    sweeper_.cancel();
    co_await sweeper_.join();
  }

  void stop() {
    if (std::exchange(shared_.replies.stopping, true)) return;
    grace_ends_ = Clock::now() + shared_.options.stop_grace;
    listener_->interrupt();
    for (Connection& connection : connections_) connection.socket().interrupt();
  }

  Shared& shared() { return shared_; }

 private:
  bool stopping() const { return shared_.replies.stopping; }

  // Gives what to wait for before trying again.
  Task<> accept_next() {
    if (connections_.size() >= shared_.options.max_connections + max_surplus)
      return async::sleep_for(accept_pause);
    try {
      const int fd = ::accept4(listener_->fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
      if (fd < 0 && errno == EAGAIN) return listener_->readable();
      if (fd < 0 && errno != ECONNABORTED) throw std::system_error(errno, std::generic_category());
      if (fd >= 0) serve(FileDescriptor(fd));
      return asio::post(executor_, use_task);
    } catch (const std::runtime_error& error) {
      if (const Instant now = Clock::now(); now >= next_warning_) {
        spdlog::warn("cannot accept connections for now: {}", error.what());
        next_warning_ = now + std::chrono::seconds(10);
      }
      return async::sleep_for(accept_pause);
    }
  }

  void serve(FileDescriptor socket) {
    const auto connection = connections_.emplace(connections_.end(), executor_, std::move(socket), shared_);
    // A connection that ends in an exception has nobody left to tell.
    const auto ended = [this, connection](const std::exception_ptr&) {
      // Asio still holds the cancellation slot while this handler runs.
      connection->cancellation_slot().clear();
      asio::post(executor_, [this, connection] {
        connections_.erase(connection);
        connection_ended_.wake();
      });
    };
    asio::co_spawn(executor_, connection->run(),
                   asio::bind_cancellation_slot(connection->cancellation_slot(), ended));
  }

  Task<> sweep_periodically() {
    while (true) {
      co_await async::sleep_for(sweep_period);
      shared_.replies.refresh();
      const bool grace_over = stopping() && Clock::now() >= grace_ends_;
      for (Connection& connection : connections_) {
        connection.socket().sweep();
        if (grace_over) connection.abort();
      }
      look_for_departed_clients();
    }
  }

  void look_for_departed_clients() {
    std::vector<Connection*> watched;
    std::vector<pollfd> polled;
    for (Connection& connection : connections_) {
      if (!connection.handling()) continue;
      watched.push_back(&connection);
      polled.push_back({connection.socket().fd(), POLLRDHUP, 0});
    }
    if (polled.empty() || ::poll(polled.data(), polled.size(), 0) <= 0) return;
    for (std::size_t i = 0; i < polled.size(); ++i) {
      // Cancelling one handler may have ended another.
      if (watched[i]->handling()) watched[i]->on_poll(polled[i].revents);
    }
  }

  Executor executor_;
  Shared shared_;
  std::optional<Readiness> listener_;
  std::list<Connection> connections_;
  async::Waiter connection_ended_;
  async::Scope sweeper_{executor_};
  Instant grace_ends_;
  Instant next_warning_;
};

Server::Server(Executor executor, FileDescriptor listener, Router router, ServerOptions options)
    : impl_(std::make_unique<Impl>(std::move(executor), std::move(listener), std::move(router),
                                   std::move(options))) {}

Server::~Server() = default;

Task<> Server::run() {
  return impl_->run();
}

void Server::stop() {
  impl_->stop();
}

void Server::replace(std::shared_ptr<const Credentials> credentials) {
  impl_->shared().options.credentials = std::move(credentials);
}

const Router& Server::router() const {
  return impl_->shared().router;
}

const Stats& Server::stats() const {
  return impl_->shared().stats;
}

}  // namespace onehop::http
