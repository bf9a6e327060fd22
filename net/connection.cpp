#include "onehop/net/connection.hpp"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <fmt/core.h>

namespace onehop::net {
namespace {

// A node that owes replies and sends nothing for this long is asked whether it is there at all.
constexpr Duration busy_heartbeat_interval = std::chrono::milliseconds(30);

// A call that ends a timer's wait.
struct TimedCall : Call {
  TimedCall(Executor executor, Duration timeout) : timer(executor, timeout) {}

  void on_reply(cql::Response&& response) override {
    reply = std::move(response);
    timer.cancel();
  }
  void on_loss(const Error& cause, bool /*written*/) override {
    failure = cause;
    timer.cancel();
  }

  Timer timer;
  std::optional<cql::Response> reply;
  Error failure{Failure::timeout, "the node did not answer in time"};
};

}  // namespace

class Connection::SharedPrepare : public Call {
 public:
  SharedPrepare(Connection& connection, std::string text) : connection_(connection), text_(std::move(text)) {}

  void add(Call& follower) { followers_.push_back(follower); }

  void on_reply(cql::Response&& response) override {
    finish([&](Call& follower) { follower.on_reply(cql::Response(response)); });
  }
  void on_loss(const Error& cause, bool /*written*/) override {
    finish([&](Call& follower) { follower.on_loss(cause, false); });
  }

 private:
  template <class Tell>
  void finish(Tell tell) {
    const auto self = connection_.preparing_.extract(text_);
    while (!followers_.empty()) {
      Call& follower = followers_.front();
      followers_.pop_front();
      tell(follower);
    }
  }

  Connection& connection_;
  std::string text_;
  async::LinkedList<Call> followers_;
};

Connection::Connection(Executor executor, ConnectionOptions options)
    : executor_(executor), options_(std::move(options)), transport_(executor) {}

Connection::~Connection() = default;

Task<std::shared_ptr<Connection>> Connection::open(Address address, ConnectionOptions options,
                                                   std::string identity) {
  const Executor executor = co_await asio::this_coro::executor;
  const auto connection = std::make_shared<Connection>(executor, options);

  Timer limit(executor, options.connect_timeout);
  limit.async_wait([connection](boost::system::error_code cancelled) {
    if (!cancelled) connection->close(Error(Failure::unavailable, "the node did not answer in time"));
  });
  if (!options.tls.server_name.empty()) identity = options.tls.server_name;
  bool greeted = false;
  try {
    co_await connection->transport_.connect(address, options.tls, std::move(identity));
    greeted = true;
    connection->run(connection->read_loop());
    connection->run(connection->write_loop());
    co_await connection->start_up();
    co_return connection;
  } catch (const Error& error) {
    connection->close(error);
  } catch (const std::exception& error) {
    connection->close(Error(Failure::unavailable, error.what()));
  }
  // A node that wants TLS just hangs up, but so does a port forwarder whose node is not up yet.
  const bool hung_up = greeted && !options.tls.enabled && !connection->spoke_;
  const Error& cause = *connection->closed_;
  throw Error(cause.kind() == Failure::misconfigured ? cause.kind() : Failure::unavailable,
              fmt::format("cannot connect to {}: {}{}", address.to_string(), cause.what(),
                          hung_up ? " (if it requires TLS, set tls.enabled)" : ""));
}

Task<> Connection::start_up() {
  cql::Startup startup{
      {{"CQL_VERSION", "3.0.0"}, {"DRIVER_NAME", "onehop"}, {"DRIVER_VERSION", ONEHOP_VERSION}}};
  if (options_.lz4) startup.options["COMPRESSION"] = "lz4";
  cql::Response response = co_await request({std::move(startup)}, options_.connect_timeout);
  if (options_.lz4) multiplexer_.compress_requests();
  if (response.as<cql::Ready>() != nullptr) co_return;
  if (response.as<cql::Authenticate>() == nullptr) throw cql::Malformed("STARTUP got an unexpected reply");
  if (options_.user.empty())
    throw Error(Failure::misconfigured, "it asks for a login: set user and password");

  const std::string token = cql::password_token(options_.user, options_.password);
  try {
    response = co_await request({cql::AuthResponse{token}}, options_.connect_timeout);
  } catch (const Error& error) {
    if (!error.code() || error.kind() != Failure::misconfigured) throw;
    throw Error(error.kind(),
                fmt::format("the login was refused ({}): check user and password", error.what()));
  }
  if (response.as<cql::AuthSuccess>() == nullptr) {
    throw Error(Failure::misconfigured, "its authenticator needs more than a user and password");
  }
}

void Connection::run(Task<> loop) {
  asio::co_spawn(executor_, std::move(loop), [self = shared_from_this()](const std::exception_ptr& failure) {
    try {
      if (failure) std::rethrow_exception(failure);
    } catch (const Error& error) {
      self->close(error);
    } catch (const std::exception& error) {
      self->close(Error(Failure::unavailable, error.what()));
    }
  });
}

Task<> Connection::read_loop() {
  while (!closed_) {
    const std::span<char> space = reader_.space();
    reader_.commit(co_await transport_.read_some(space));
    if (!std::exchange(spoke_, true) && static_cast<std::uint8_t>(space.front()) != cql::response_version) {
      throw Error(Failure::misconfigured,
                  "it does not speak CQL protocol v4: check the port, and tls.enabled");
    }
    heard_ = true;
    silent_since_.reset();
    // The requests that these replies give rise to leave together, and at once.
    const bool holding_writer = std::exchange(writer_idle_, false);
    while (!closed_) {
      auto frame = reader_.next();
      if (!frame) break;
      dispatch(std::move(*frame));
    }
    if (holding_writer) writer_.wake();
  }
}

void Connection::dispatch(cql::Frame frame) {
  const cql::StreamId stream = frame.header.stream;
  cql::Response response = cql::parse_response(std::move(frame));
  if (stream == cql::event_stream) {
    if (on_event) on_event(response);
  } else if (stream == cql::connection_error_stream && response.as<cql::ServerError>() != nullptr) {
    throw Error(Failure::unavailable, response.as<cql::ServerError>()->message);
  } else {
    multiplexer_.deliver(stream, std::move(response));
  }
}

Task<> Connection::write_loop() {
  while (!closed_) {
    writer_idle_ = !multiplexer_.has_output();
    co_await (writer_idle_ ? writer_.wait() : transport_.write(multiplexer_.take_output()));
  }
}

void Connection::send(Call& call, const cql::Request& request) {
  multiplexer_.send(call, request);
  if (std::exchange(writer_idle_, false)) {
    asio::post(executor_, [self = shared_from_this()] { self->writer_.wake(); });
  }
}

void Connection::prepare(Call& call, const std::string& text) {
  auto shared = preparing_.find(text);
  if (shared == preparing_.end()) {
    auto leader = std::make_unique<SharedPrepare>(*this, text);
    send(*leader, {cql::Prepare{text}});
    shared = preparing_.emplace(text, std::move(leader)).first;
  }
  shared->second->add(call);
}

Task<cql::Response> Connection::request(cql::Request request, Duration timeout) {
  if (!usable()) throw closed_.value_or(Error(Failure::overloaded, "the connection is full"));
  TimedCall call(executor_, timeout);
  send(call, request);
  co_await call.timer.async_wait(asio::as_tuple(use_task));
  if (!call.reply) throw Error(call.failure);
  if (const auto* error = call.reply->as<cql::ServerError>()) throw Error(*error);
  co_return std::move(*call.reply);
}

void Connection::tick(Instant now) {
  const bool was_busy = std::exchange(busy_, in_flight() > 0);
  if (std::exchange(heard_, false) || (busy_ && !was_busy)) quiet_since_ = now;

  if (orphans() > options_.max_orphans) {
    close(Error(Failure::unavailable, "the node left too many requests unanswered"));
  } else if (silence(now) > options_.heartbeat_timeout) {
    close(Error(Failure::unavailable, "the node did not answer a heartbeat"));
  } else if (now - quiet_since_ > (busy_ ? busy_heartbeat_interval : options_.heartbeat_interval)) {
    probe(now);
  }
}

void Connection::probe(Instant now) {
  if (!silent_since_) silent_since_ = now;
  if (usable() && !heartbeat_.pending()) send(heartbeat_, {cql::Options{}});
}

void Connection::close(const Error& cause) {
  if (closed_) return;
  const auto self = shared_from_this();
  closed_ = cause;
  transport_.close();
  writer_.wake();
  if (on_close) on_close();
  multiplexer_.fail_all(*closed_);
}

}  // namespace onehop::net
