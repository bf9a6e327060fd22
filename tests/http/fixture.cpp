#include "http/fixture.hpp"

#include <future>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/json/value.hpp>

#include "onehop/http/content.hpp"

namespace onehop::http {
namespace {

using namespace std::chrono_literals;

Task<> hello(Exchange& exchange) {
  return exchange.reply(200, "text/plain", std::string("hello"));
}

Task<> absent(Exchange& exchange) {
  co_return exchange.begin(Problem(404, "absent", "not here"));
}

Task<> echo(Exchange& exchange) {
  std::string body = co_await exchange.read_all(echo_limit);
  co_await exchange.reply(200, "text/plain", std::move(body));
}

// Reads three bytes at a time.
Task<> sip(Exchange& exchange) {
  std::string body;
  std::array<char, 3> space{};
  while (const std::size_t length = co_await exchange.read_some(space)) body.append(space.data(), length);
  co_await exchange.reply(200, "text/plain", body.append(exchange.header("X-Note").value_or("")));
}

Task<> show_parameters(Exchange& exchange) {
  std::string text = fmt::format("{}|{}", exchange.path("first"), exchange.path("second"));
  for (const auto& [name, value] : exchange.query()) text += fmt::format("|{}={}", name, value);
  return exchange.reply(200, "text/plain", std::move(text));
}

Task<> serve_content(Exchange& exchange) {
  const Bytes bytes(std::string(exchange.query("bytes").value_or("0123456789")));
  if (const auto range = begin_content(exchange, {bytes.size(), "tag"})) {
    co_await exchange.write(bytes.slice(range->offset, range->length));
  }
}

Task<> misbehave(Exchange& exchange) {
  const std::string_view how = exchange.path("how");
  exchange.add_header("X-Early", "yes");
  if (how == "problem") throw Problem(409, "clash", std::string(exchange.query("detail").value_or("no")));
  if (how == "range-error") throw std::range_error("secret");
  if (how == "header") exchange.add_header("X-Split", "a\r\nSet-Cookie: b");
  if (how == "silent") co_return;
  exchange.begin(200, "text/plain", 4);
  if (how == "long") co_await exchange.write(Bytes("12345"));
  if (how == "midway" || how == "short") co_await exchange.write(Bytes("12"));
  if (how == "midway" || how == "begun") throw std::runtime_error("secret");
  if (how == "header") co_await exchange.write(Bytes("1234"));
}

}  // namespace

std::string varied_bytes(std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i + i / 251);
  return bytes;
}

Router ServerTest::routes() {
  Router router;
  const auto add = [&router](Route route, Handler handler) {
    router.add(Area::blobs, std::move(route), std::move(handler));
  };
  router.add(Area::server, {"GET", "/health", Role::anyone}, hello);
  add({"GET", "/hello", Role::read}, hello);
  add({"POST", "/hello", Role::write}, hello);
  add({"POST", "/echo", Role::write}, echo);
  add({"POST", "/sip", Role::write}, sip);
  add({"GET", "/show/{first}/{second}", Role::read, {"limit", "label.*"}}, show_parameters);
  add({"GET", "/content", Role::read, {"bytes"}}, serve_content);
  add({"GET", "/misbehave/{how}", Role::read, {"detail"}}, misbehave);
  add({"DELETE", "/nothing", Role::write}, [](Exchange& e) { return e.reply(204); });
  add({"GET", "/json", Role::read}, [](Exchange& e) { return e.reply_json(201, {{"size", 3}}); });
  add({"GET", "/absent", Role::read}, absent);
  add({"GET", "/park", Role::read}, [this](Exchange& e) { return reply_after(e, parked_.wait()); });
  add({"GET", "/sleep", Role::read}, [this](Exchange& e) { return reply_after(e, async::sleep_for(1h)); });
  add({"GET", "/stream/{pieces}", Role::read}, [this](Exchange& e) { return stream(e); });
  return router;
}

Task<> ServerTest::reply_after(Exchange& exchange, Task<> wait) {
  try {
    co_await std::move(wait);
    co_await async::sleep_for(0s);
  } catch (const boost::system::system_error&) {
    ++cancelled;
    throw;
  }
  co_await hello(exchange);
}

Task<> ServerTest::stream(Exchange& exchange) {
  const Bytes piece(varied_bytes(piece_size));
  const int pieces = std::stoi(std::string(exchange.path("pieces")));
  exchange.begin(200, "application/octet-stream", pieces * piece_size);
  for (int i = 0; i < pieces; ++i, ++pieces_written) co_await exchange.write(piece);
}

std::uint16_t ServerTest::port() {
  if (!server_) {
    Listeners listeners = listen_on("127.0.0.1:0", 1);
    port_ = listeners.port;
    server_.emplace(io_.get_executor(), std::move(listeners.sockets.front()), routes(), options);
    asio::co_spawn(io_, server_->run(), [](const std::exception_ptr& error) { EXPECT_FALSE(error); });
    thread_ = std::thread([this] { io_.run(); });
  }
  return port_;
}

void ServerTest::TearDown() {
  if (!thread_.joinable()) return;
  asio::post(io_, [this] {
    server_->stop();
    parked_.wake_all();
  });
  join();
}

void ServerTest::on_server_thread(std::function<void()> action) {
  port();
  std::packaged_task<void()> task(std::move(action));
  const std::future<void> done = task.get_future();
  asio::post(io_, [task = std::move(task)]() mutable { task(); });
  done.wait();
}

Stats ServerTest::stats() {
  Stats copy;
  on_server_thread([&] { copy = server_->stats(); });
  return copy;
}

void ServerTest::stop() {
  on_server_thread([this] { server_->stop(); });
}

void ServerTest::release_parked() {
  on_server_thread([this] { parked_.wake_all(); });
}

Client ServerTest::park() {
  const std::uint64_t before = stats().in_progress;
  Client client = connect();
  client.send(head("GET /park"));
  EXPECT_TRUE(eventually([&] { return stats().in_progress > before; }));
  return client;
}

bool ServerTest::eventually(const std::function<bool()>& condition) {
  const Instant deadline = Clock::now() + 30s;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

}  // namespace onehop::http
