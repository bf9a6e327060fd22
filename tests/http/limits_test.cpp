// Time limits, overload, clients that go away, and stopping.
#include <malloc.h>
#include <sys/resource.h>

#include "http/fixture.hpp"

namespace onehop::http {
namespace {

using namespace std::chrono_literals;

using Timeouts = ServerTest;

TEST_F(Timeouts, SilentAndIdleConnectionsAreClosed) {
  options.header_timeout = options.idle_timeout = 300ms;
  Client silent = connect();
  Client idle = connect();
  EXPECT_EQ(idle.ask(head("GET /hello")).status, 200);
  EXPECT_EQ(silent.read_rest(), "");
  EXPECT_EQ(idle.read_rest(), "");
}

TEST_F(Timeouts, TricklingDoesNotExtendTheTimeForHeaders) {
  options.header_timeout = 300ms;
  Client client = connect();
  client.send("GET /hello HTTP/1.1\r\nX: ");
  EXPECT_TRUE(eventually([&] {
    client.send("x");
    return stats().replies[4] == 1;
  }));
  EXPECT_EQ(client.read_reply().problem(), "header-timeout");
}

TEST_F(Timeouts, ABodyMayBeSlowButMayNotStall) {
  options.stall_timeout = 1s;
  Client client = connect();
  client.send(head("POST /echo", "Content-Length: 15\r\n"));
  for (int i = 0; i < 15; ++i) {
    std::this_thread::sleep_for(100ms);
    client.send("x");
  }
  EXPECT_EQ(client.read_reply().status, 200);
  EXPECT_EQ(client.ask(head("POST /echo", "Content-Length: 2\r\n") + "x").problem(), "body-timeout");
}

TEST_F(Timeouts, AStalledReaderHoldsItsHandlerBackAndIsThenDropped) {
  options.stall_timeout = 300ms;
  Client client = connect();
  client.send(head("GET /stream/1000"));
  EXPECT_TRUE(eventually([&] { return stats().broken == 1; }));
  EXPECT_LT(pieces_written, 100);
}

TEST_F(Timeouts, LingeringEnds) {
  options.linger_timeout = 100ms;
  Client client = connect();
  EXPECT_EQ(client.ask(head("POST /nowhere", "Content-Length: 9999999\r\n")).status, 404);
  EXPECT_TRUE(eventually([&] { return stats().connections == 0; }));
}

using Departure = ServerTest;

TEST_F(Departure, CancelsTheHandler) {
  connect().send(head("GET /sleep"));
  EXPECT_TRUE(eventually([&] { return cancelled == 1 && stats().connections == 0; }));
  EXPECT_EQ(stats().in_progress, 0);
  EXPECT_EQ(stats().broken, 1);
}

TEST_F(Departure, TheConnectionOutlivesAParkedHandler) {
  Client client = park();
  client.stop_sending();
  EXPECT_EQ(client.read_rest(), "");
  EXPECT_EQ(stats().connections, 1);
  release_parked();
  EXPECT_TRUE(eventually([&] { return stats().connections == 0; }));
  EXPECT_EQ(cancelled, 1);
}

TEST_F(Departure, AHalfClosedClientGetsAReplyThatIsReadyInTime) {
  options.half_close_grace = 1min;
  Client client = park();
  client.stop_sending();
  std::this_thread::sleep_for(2 * sweep_period);
  release_parked();
  EXPECT_EQ(client.read_reply().body, "hello");
}

TEST_F(Departure, AHalfClosedClientMayReadALongReplySlowly) {
  options.half_close_grace = 0s;
  Client client = connect();
  client.send(head("GET /stream/32"));
  client.stop_sending();
  client.read_head();
  std::this_thread::sleep_for(3 * sweep_period);
  const std::string body = client.read_rest();
  ASSERT_EQ(body.size(), 32 * piece_size);
  const std::string piece = varied_bytes(piece_size);
  for (std::size_t at = 0; at < body.size(); at += piece_size)
    EXPECT_EQ(body.compare(at, piece_size, piece), 0);
}

TEST_F(Departure, AResetEndsAReplyInProgress) {
  Client client = connect();
  client.send(head("GET /stream/1000"));
  client.read_head();
  client.reset();
  EXPECT_TRUE(eventually([&] { return stats().broken == 1; }));
}

using Overload = ServerTest;

TEST_F(Overload, SurplusRequestsGet503AndKeepTheirConnection) {
  options.max_requests = 1;
  Client admitted = park();
  Client client = connect();
  const Instant before = Clock::now();
  Reply refusal = client.ask(post("/echo", "body"));
  EXPECT_EQ(refusal.problem(), "overloaded");
  EXPECT_EQ(refusal.headers["Retry-After"], "1");
  EXPECT_EQ(client.ask(head("GET /health")).status, 200);
  EXPECT_GE(Clock::now() - before, options.shed_pause);

  release_parked();
  EXPECT_EQ(admitted.read_reply().status, 200);
  EXPECT_EQ(client.ask(head("GET /hello")).status, 200);
  EXPECT_EQ(stats().shed, 1);
}

TEST_F(Overload, SurplusConnectionsGet503AndAreClosed) {
  options.max_connections = 1;
  Client first = connect();
  Client second = connect();
  EXPECT_EQ(second.ask(head("GET /hello")).problem(), "too-many-connections");
  EXPECT_EQ(second.read_rest(), "");
  EXPECT_EQ(first.ask(head("GET /hello")).status, 200);
  first.reset();
  EXPECT_TRUE(eventually([&] { return stats().connections == 0; }));
  EXPECT_EQ(ask(head("GET /hello")).status, 200);
}

TEST_F(Overload, LargeBodiesShareABudgetThatOneAloneMayPass) {
  options.body_memory = 100'000;
  const std::string upload = post("/echo", std::string(300'000, 'x'));
  Client first = connect();
  first.send(upload.substr(0, 200'000));
  ASSERT_TRUE(eventually([&] { return stats().in_progress == 1; }));
  EXPECT_TRUE(eventually([&] { return ask(post("/echo", std::string(20'000, 'x'))).status == 503; }));
  EXPECT_EQ(ask(post("/echo", "small")).status, 200);
  EXPECT_EQ(first.ask(upload.substr(200'000)).status, 200);
  EXPECT_EQ(ask(upload).status, 200);
}

TEST_F(Overload, AcceptingResumesAfterDescriptorsRanOut) {
#ifdef ONEHOP_UBSAN
  GTEST_SKIP() << "UndefinedBehaviorSanitizer needs descriptors of its own to check virtual calls";
#endif
  Client client;
  port();
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_NOFILE, &usual), 0);
  const rlimit none{0, usual.rlim_max};
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &none), 0);
  client.connect(port());
  std::this_thread::sleep_for(100ms);
  ASSERT_EQ(::setrlimit(RLIMIT_NOFILE, &usual), 0);
  EXPECT_EQ(client.ask(head("GET /hello")).status, 200);
}

TEST_F(Overload, IdleConnectionsKeepNoBuffers) {
  constexpr std::size_t count = 300;
  const std::string upload = post("/echo", std::string(100'000, 'x'));
  ask(upload);
  const std::size_t before = ::mallinfo2().uordblks;
  if (before == 0) GTEST_SKIP() << "this allocator keeps no statistics";
  std::vector<Client> clients;
  clients.reserve(count);
  while (clients.size() < count) ASSERT_EQ(clients.emplace_back(port()).ask(upload).status, 200);
  EXPECT_EQ(stats().connections, count);
  EXPECT_LT(::mallinfo2().uordblks, before + count * 4096);
}

using Stopping = ServerTest;

TEST_F(Stopping, ClosesIdleConnectionsAndLetsRequestsFinish) {
  Client idle = connect();
  EXPECT_EQ(idle.ask(head("GET /hello")).status, 200);
  Client busy = park();
  stop();
  EXPECT_EQ(idle.read_rest(), "");
  EXPECT_THROW(connect(), std::system_error);

  release_parked();
  Reply reply = busy.read_reply();
  EXPECT_EQ(reply.body, "hello");
  EXPECT_EQ(reply.headers["Connection"], "close");
  join();
}

TEST_F(Stopping, CancelsWhatOutlastsTheGrace) {
  options.stop_grace = 100ms;
  Client sleeping = connect();
  Client uploading = connect();
  sleeping.send(head("GET /sleep"));
  uploading.send(head("POST /echo", "Content-Length: 1\r\n"));
  ASSERT_TRUE(eventually([&] { return stats().in_progress == 2; }));
  stop();
  join();
  EXPECT_EQ(cancelled, 1);
  EXPECT_EQ(sleeping.read_rest(), "");
  EXPECT_EQ(uploading.read_rest(), "");
}

}  // namespace
}  // namespace onehop::http
