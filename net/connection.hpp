#pragma once

#include <functional>
#include <map>
#include <memory>

#include "onehop/net/frame_reader.hpp"
#include "onehop/net/multiplexer.hpp"
#include "onehop/net/transport.hpp"

namespace onehop::net {

// One multiplexed connection to one node. It lives until it is closed, by its owner or by a fault.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // Connects and logs in. `identity` is what a TLS certificate must carry. Throws Error.
  static Task<std::shared_ptr<Connection>> open(Address address, ConnectionOptions options,
                                                std::string identity);

  Connection(Executor executor, ConnectionOptions options);
  ~Connection();

  std::function<void()> on_close;
  std::function<void(cql::Response&)> on_event;

  bool usable() const { return !closed_ && multiplexer_.has_room(); }

  // These two need a usable connection, and never call back before they return. Requests leave together,
  // once the thread has nothing else ready.
  void send(Call& call, const cql::Request& request);
  // All who ask for the same text while it is being prepared share that request.
  void prepare(Call& call, const std::string& text);

  // For the client's own occasional requests. Throws Error, also for an ERROR reply.
  Task<cql::Response> request(cql::Request request, Duration timeout);

  // Sends heartbeats and closes the connection if it is dead. The owner calls it regularly.
  void tick(Instant now);
  // Sends a heartbeat now.
  void probe(Instant now);
  // How long a heartbeat has gone without any byte in return. A slow query is no silence.
  Duration silence(Instant now) const { return silent_since_ ? now - *silent_since_ : Duration(); }

  void close(const Error& cause = Error(Failure::unavailable, "the connection was closed"));
  const std::optional<Error>& closed() const { return closed_; }

  const Address& peer() const { return transport_.peer(); }
  std::size_t in_flight() const { return multiplexer_.in_flight(); }
  std::size_t orphans() const { return multiplexer_.orphans(); }

 private:
  class SharedPrepare;

  struct Heartbeat : Call {
    void on_reply(cql::Response&& /*response*/) override {}
    void on_loss(const Error& /*cause*/, bool /*written*/) override {}
  };

  Task<> start_up();
  void run(Task<> loop);
  Task<> read_loop();
  Task<> write_loop();
  void dispatch(cql::Frame frame);

  Executor executor_;
  ConnectionOptions options_;
  Transport transport_;
  FrameReader reader_;
  Multiplexer multiplexer_;
  std::map<std::string, std::unique_ptr<SharedPrepare>> preparing_;
  async::Waiter writer_;
  bool writer_idle_ = false;

  Heartbeat heartbeat_;
  bool spoke_ = false;  // ever
  bool heard_ = true;   // since the last tick
  bool busy_ = false;   // at the last tick
  Instant quiet_since_;
  std::optional<Instant> silent_since_;
  std::optional<Error> closed_;
};

// Closes the connection when its owner lets go of it.
class OwnedConnection {
 public:
  explicit OwnedConnection(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}
  OwnedConnection(const OwnedConnection&) = delete;
  OwnedConnection& operator=(const OwnedConnection&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws here.
  ~OwnedConnection() { connection_->close(); }

  Connection* operator->() const { return connection_.get(); }
  const std::shared_ptr<Connection>& shared() const { return connection_; }

 private:
  std::shared_ptr<Connection> connection_;
};

}  // namespace onehop::net
