// Framing of requests and replies, as RFC 9112 has it.
#include <gmock/gmock.h>

#include "http/fixture.hpp"

namespace onehop::http {
namespace {

using namespace std::chrono_literals;
using Protocol = ServerTest;

const std::string chunked = "Transfer-Encoding: chunked\r\n";

TEST_F(Protocol, RepliesCarryTheCommonHeaders) {
  for (const char* line : {"GET /hello", "GET /nowhere", "BAD\x01 /"}) {
    Reply reply = ask(head(line));
    EXPECT_EQ(reply.headers["X-Content-Type-Options"], "nosniff");
    EXPECT_THAT(reply.headers["Date"],
                testing::MatchesRegex("[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT"));
  }
}

TEST_F(Protocol, HeadAndNoContentSendNoBody) {
  Client client = connect();
  client.send(head("HEAD /hello") + head("HEAD /nowhere") + head("DELETE /nothing", "Connection: close\r\n"));
  EXPECT_EQ(client.read_head().headers["Content-Length"], "5");
  EXPECT_EQ(client.read_head().status, 404);
  const Reply empty = client.read_head();
  EXPECT_EQ(empty.status, 204);
  EXPECT_FALSE(empty.headers.contains("Content-Length"));
  EXPECT_EQ(client.read_rest(), "");
}

TEST_F(Protocol, PipelinedRequestsAreAnsweredInOrder) {
  constexpr int count = 500;
  std::string requests;
  for (int i = 0; i < count; ++i) requests += post("/echo", std::to_string(i));
  Client client = connect();
  client.send(requests);
  client.stop_sending();
  for (int i = 0; i < count; ++i) ASSERT_EQ(client.read_reply().body, std::to_string(i));
  EXPECT_EQ(client.read_rest(), "");
}

TEST_F(Protocol, RequestsMayBeSplitAtAnyByte) {
  const std::string requests = post("/echo", "sized") + "\r\n" + head("POST /sip", chunked) +
                               "4;a=\"b\"\r\nchun\r\n3\r\nked\r\n0\r\nX-Note: trailer\r\n\r\n" +
                               head("POST /echo", chunked) + "0\r\n\r\n" + post("/hello", "unread");
  Client client = connect();
  const auto send_in_pieces = [&](std::size_t first, std::size_t later) {
    for (std::size_t at = 0, size = first; at < requests.size(); at += size, size = later) {
      client.send(requests.substr(at, size));
      // Two turns of the server's loop, so that it has read this piece by itself.
      stats();
      stats();
    }
    for (const char* body : {"sized", "chunked", "", "hello"})
      ASSERT_EQ(client.read_reply().body, body) << first;
  };
  for (std::size_t split = 1; split < requests.size(); ++split) send_in_pieces(split, requests.size());
  send_in_pieces(1, 1);
}

TEST_F(Protocol, LargeBodiesArriveWhole) {
  const std::string body = varied_bytes(echo_limit);
  Client client = connect();
  EXPECT_TRUE(client.ask(post("/echo", body)).body == body);

  std::string request = head("POST /echo", chunked);
  for (std::size_t at = 0, size = 1; at < body.size(); at += size, size *= 3) {
    const std::string chunk = body.substr(at, size);
    request += fmt::format("{:x}\r\n{}\r\n", chunk.size(), chunk);
  }
  EXPECT_TRUE(client.ask(request + "0\r\n\r\n" + head("GET /hello")).body == body);
  EXPECT_EQ(client.read_reply().body, "hello");
}

TEST_F(Protocol, BodiesPastTheLimitAreRefused) {
  const std::string body(echo_limit + 1, 'x');
  EXPECT_EQ(ask(post("/echo", body)).problem(), "body-too-large");
  EXPECT_EQ(
      ask(head("POST /echo", chunked) + fmt::format("{:x}\r\n{}\r\n0\r\n\r\n", body.size(), body)).status,
      413);
}

TEST_F(Protocol, Http10ClosesUnlessAskedNotTo) {
  Client client = connect();
  EXPECT_EQ(client.ask("GET /hello HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").headers["Connection"],
            "keep-alive");
  EXPECT_EQ(client.ask("GET /hello HTTP/1.0\r\n\r\n").headers["Connection"], "close");
  EXPECT_EQ(client.read_rest(), "");
}

TEST_F(Protocol, AbsoluteTargetsOverrideHost) {
  EXPECT_EQ(ask("GET http://localhost:1/hello HTTP/1.1\r\nHost: other.example\r\n\r\n").body, "hello");
  EXPECT_EQ(ask(head("GET http://other.example/hello")).problem(), "foreign-host");
}

TEST_F(Protocol, RepeatedHeadersAreJoined) {
  EXPECT_EQ(ask(head("POST /sip", "x-note: a\r\nX-Empty:\r\nX-NOTE:  b \r\nX-Note: c\r\n")).body, "a, b, c");
}

TEST_F(Protocol, ContinueIsSentWhenTheHandlerReads) {
  Client client = connect();
  EXPECT_EQ(client.ask(head("POST /echo", "Expect: 100-Continue\r\nContent-Length: 2\r\n")).status, 100);
  EXPECT_EQ(client.ask("hi").body, "hi");
  EXPECT_EQ(client.ask(head("GET /hello")).status, 200);
}

TEST_F(Protocol, ARefusalComesInPlaceOfContinue) {
  for (const auto& [line, length, status] :
       {std::tuple("POST /echo", echo_limit + 1, 413), {"POST /nowhere", 2, 404}}) {
    Reply reply = ask(head(line, fmt::format("Expect: 100-continue\r\nContent-Length: {}\r\n", length)));
    EXPECT_EQ(reply.status, status);
    EXPECT_EQ(reply.headers["Connection"], "close");
  }
}

TEST_F(Protocol, AnUnreadBodyIsNeverTakenForARequest) {
  const std::string body = std::string(100'000, '\n') + head("GET /json");
  Client client = connect();
  EXPECT_EQ(client.ask(post("/nowhere", body)).status, 404);
  EXPECT_EQ(client.ask(head("GET /hello")).body, "hello");
}

TEST_F(Protocol, AnEarlyReplyReachesAClientThatKeepsSending) {
  options.linger_timeout = 1min;
  Client client = connect();
  EXPECT_EQ(client.ask(post("/nowhere", std::string(16 * piece_size, 'x'))).headers["Connection"], "close");
  EXPECT_EQ(client.read_rest(), "");
}

TEST_F(Protocol, RequestsThatAreCutShortAreRefused) {
  for (const auto& [request, type] :
       {std::pair(head("POST /echo", "Content-Length: 5\r\n") + "1234", "incomplete-body"),
        {head("POST /echo", chunked) + "2\r\n12\r\n", "incomplete-body"},
        {"GET /hello HTTP/1.1\r\nHo", "incomplete-request"}}) {
    Client client = connect();
    client.send(request);
    client.stop_sending();
    EXPECT_EQ(client.read_reply().problem(), type);
  }
}

TEST_F(Protocol, MalformedRequestsAreRefusedAndEndTheConnection) {
  std::string many_headers;
  for (int i = 0; i < 101; ++i) many_headers += fmt::format("X-{}: 1\r\n", i);
  const std::string huge(100'000, 'a');
  const std::vector<std::pair<std::string, int>> cases{
      {head("POST /echo", "Content-Length: 5\r\n" + chunked) + "0\r\n\r\n", 400},
      {head("POST /echo", chunked + "Content-Length: 5\r\n") + "0\r\n\r\n", 400},
      {head("POST /echo", "Transfer-Encoding: gzip\r\nContent-Length: 0\r\n"), 400},
      {head("POST /echo", "Content-Length: 1\r\nContent-Length: 2\r\n") + "12", 400},
      {head("POST /echo", "Content-Length: +1\r\n") + "1", 400},
      {head("POST /echo", "Content-Length: 18446744073709551617\r\n") + "1", 400},
      {head("POST /echo", "Content-Length : 0\r\n"), 400},
      {head("POST /echo", "Transfer-Encoding: chunked, gzip\r\n"), 400},
      {head("POST /echo", chunked + chunked) + "0\r\n\r\n", 400},
      {head("POST /echo", "Transfer-Encoding: gzip, chunked\r\n") + "0\r\n\r\n", 501},
      {"POST /echo HTTP/1.0\r\n" + chunked + "\r\n0\r\n\r\n", 400},
      {head("POST /echo", chunked) + "zz\r\n\r\n\r\n", 400},
      {head("POST /echo", chunked) + "1\r\nab\r\n0\r\n\r\n", 400},
      {head("POST /echo", chunked) + "10000000000000001\r\na\r\n0\r\n\r\n", 400},
      {head("POST /echo", chunked) + "1;" + huge, 400},
      {head("GET /hello", "Host: localhost\r\n"), 400},
      {head("GET /hello", "X-Folded: a\r\n b\r\n"), 400},
      {head("GET /hello", "X-Bare: a\nX-Next: b\r\n"), 400},
      {head("GET hello"), 400},
      {"GET /hello HTTP/1.1\r\n\r\n", 400},
      {"GET /hello HTTP/2.0\r\n\r\n", 400},
      {"\x16\x03\x01", 400},
      {head("GET /hello", "Expect: miracles\r\n"), 417},
      {head("GET /" + huge), 414},
      {head("GET /hello", "X-Huge: " + huge + "\r\n"), 431},
      {head("GET /hello", many_headers), 431},
  };
  for (const auto& [request, status] : cases) {
    SCOPED_TRACE(request.substr(0, 120));
    Client client = connect();
    const Reply reply = client.ask(request + head("GET /hello"));
    EXPECT_EQ(reply.status, status);
    EXPECT_NE(reply.problem(), "");
    EXPECT_EQ(client.read_rest(), "");
  }
}

TEST_F(Protocol, TheHeaderLimitIsExact) {
  options.max_header_bytes = head("GET /hello", "X: 1\r\n").size();
  EXPECT_EQ(ask(head("GET /hello", "X: 1\r\n")).status, 200);
  EXPECT_EQ(ask(head("GET /hello", "X: 12\r\n")).status, 431);
}

}  // namespace
}  // namespace onehop::http
