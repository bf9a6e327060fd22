// What stands between a well-formed request and its handler, and what becomes of a handler's errors.
#include <boost/json/parse.hpp>
#include <gmock/gmock.h>

#include "http/fixture.hpp"

namespace onehop::http {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::Not;

using Routing = ServerTest;

TEST_F(Routing, ParametersAreDecodedButNotNormalised) {
  EXPECT_EQ(ask(head("GET /show/../a%2Fb+%00%ff")).body, "..|a/b+\0\xff"s);
  EXPECT_EQ(ask(head("GET /%73how/a/b?limit&&label.%6b=x+y%2B%26=")).body, "a|b|limit=|label.k=x y+&=");
}

TEST_F(Routing, BadTargetsAreNamed) {
  Client client = connect();
  for (const auto& [target, type] : {std::pair("/show/a/%", "bad-target"),
                                     {"/show/a/%4", "bad-target"},
                                     {"/show/a/b?limit=%-1", "bad-target"},
                                     {"/show/a/b?limt=1", "unknown-parameter"},
                                     {"/show/a/b?label.=1", "unknown-parameter"},
                                     {"/hello?limit=1", "unknown-parameter"},
                                     {"/show/a/b?limit=1&%6cimit=1", "repeated-parameter"},
                                     {"/show/a", "unknown-path"},
                                     {"/show/a/", "unknown-path"},
                                     {"/show/a/b/", "unknown-path"},
                                     {"//hello", "unknown-path"},
                                     {"/", "unknown-path"}}) {
    EXPECT_EQ(client.ask(head("GET "s + target)).problem(), type) << target;
  }
}

TEST_F(Routing, AnotherMethodGetsTheListOfThoseAllowed) {
  Reply reply = ask(head("PATCH /hello"));
  EXPECT_EQ(reply.status, 405);
  EXPECT_EQ(reply.headers["Allow"], "GET, HEAD, POST");
  EXPECT_EQ(ask(head("GET /echo")).headers["Allow"], "POST");
}

TEST_F(Routing, JsonRepliesAreTypedAndRepliesAreCounted) {
  Client client = connect();
  Reply reply = client.ask(head("GET /json"));
  EXPECT_EQ(reply.status, 201);
  EXPECT_EQ(reply.headers["Content-Type"], "application/json");
  EXPECT_EQ(reply.body, "{\"size\":3}\n");
  EXPECT_EQ(client.ask(head("GET /absent")).problem(), "absent");
  EXPECT_THAT(stats().replies, testing::ElementsAre(0, 0, 1, 0, 1, 0));
  EXPECT_EQ(stats().connections, 1);
}

TEST_F(Routing, RequestsAreCountedByRouteAndStatus) {
  for (const char* line : {"GET /show/a/b", "GET /show/c/d", "GET /show/a/b?unknown", "GET /nowhere"})
    ask(head(line));
  Client failing = connect();
  failing.send(head("GET /misbehave/midway"));
  failing.read_rest();
  connect().send(head("GET /sleep"));
  ASSERT_TRUE(eventually([&] { return stats().broken == 2; }));

  std::map<std::string, std::map<int, std::uint64_t>> counted;
  std::uint64_t timed = 0;
  for (const RouteStats& route : stats().routes) {
    if (!route.statuses.empty()) counted[route.pattern] = route.statuses;
    for (const std::uint64_t count : route.latency.counts) timed += count;
  }
  EXPECT_EQ(counted, (decltype(counted){{"/show/{first}/{second}", {{200, 2}, {400, 1}}},
                                        {"/misbehave/{how}", {{500, 1}}},
                                        {"/sleep", {{client_gone, 1}}},
                                        {"unmatched", {{404, 1}}}}));
  EXPECT_EQ(timed, 6);
}

TEST_F(Routing, EachReplyHasARequestIdWhichIsTheClientsIfThatIsPlain) {
  Client client = connect();
  const auto id_for = [&](const std::string& given) {
    return client.ask(head("GET /nowhere", "X-Request-Id: " + given + "\r\n")).headers["X-Request-Id"];
  };
  EXPECT_EQ(id_for("trace-1.a"), "trace-1.a");
  const std::set<std::string> made{id_for(""), id_for(""), id_for("a\"b"), id_for(std::string(129, 'x')),
                                   ask("nonsense\r\n\r\n").headers["X-Request-Id"]};
  EXPECT_THAT(made, testing::AllOf(testing::SizeIs(5), testing::Each(testing::MatchesRegex("[0-9a-f]{16}"))));
}

using Errors = ServerTest;

TEST_F(Errors, AProblemIsValidJsonWhateverItsDetail) {
  const Reply reply = ask(head("GET /misbehave/problem?detail=%22%00%0a%C3%A9%ff%ED%A0%80%C3z"));
  EXPECT_EQ(reply.problem(), "clash");
  EXPECT_EQ(std::string(boost::json::parse(reply.body).at("detail").as_string()),
            "\"\0\né\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDz"s);
}

TEST_F(Errors, AFaultBeforeTheFirstByteIsA500ThatRevealsNothing) {
  Client client = connect();
  for (const char* how : {"range-error", "header", "silent", "long", "begun", "unwritten"}) {
    const Reply reply = client.ask(head("GET /misbehave/"s + how));
    EXPECT_EQ(reply.problem(), "internal-error") << how;
    EXPECT_THAT(reply.body, Not(HasSubstr("secret")));
    EXPECT_FALSE(reply.headers.contains("X-Early"));
  }
}

TEST_F(Errors, AFaultAfterTheFirstByteBreaksTheConnection) {
  for (const char* how : {"midway", "short"}) {
    Client client = connect();
    client.send(head("GET /misbehave/"s + how));
    EXPECT_EQ(client.read_head().headers["Content-Length"], "4");
    EXPECT_EQ(client.read_rest(), "12");
  }
  EXPECT_EQ(stats().broken, 2);
}

TEST_F(Errors, TheHookTranslatesTheExceptionsThatItKnows) {
  options.translate = [](const std::exception_ptr& error) -> std::optional<Problem> {
    try {
      std::rethrow_exception(error);
    } catch (const std::range_error&) {
      return Problem(503, "away", "try again");
    }
  };
  Reply reply = ask(head("GET /misbehave/range-error"));
  EXPECT_EQ(reply.problem(), "away");
  EXPECT_EQ(reply.headers["Retry-After"], "1");
  EXPECT_EQ(ask(head("GET /misbehave/begun")).problem(), "internal-error");
}

using Guard = ServerTest;

TEST_F(Guard, OnlyOurOwnHostsAreServed) {
  options.allowed_hosts = {"blobs.example"};
  const auto ask_for = [this](const char* host) {
    return ask(fmt::format("GET /hello HTTP/1.1\r\nHost: {}\r\n\r\n", host));
  };
  for (const char* host :
       {"LocalHost:80", "127.0.0.1", "127.8.9.10:8080", "[::1]", "[::1]:80", "Blobs.example:1"}) {
    EXPECT_EQ(ask_for(host).status, 200) << host;
  }
  for (const char* host : {"", "other.example", "localhost.other.example", "127.0.0.1.other.example",
                           "192.0.2.1", "[2001:db8::1]", "localhost:80@other.example", "x.blobs.example"}) {
    EXPECT_EQ(ask_for(host).problem(), "foreign-host") << host;
  }
}

TEST_F(Guard, RequestsFromOtherSitesAreRefused) {
  for (const char* header :
       {"Origin: http://localhost", "Sec-Fetch-Site: same-origin", "Sec-Fetch-Site: none"}) {
    EXPECT_EQ(ask(head("GET /hello", header + "\r\n"s)).status, 200) << header;
  }
  for (const char* header : {"Origin: null", "Origin: http://other.example", "Origin: http://localhost:3000",
                             "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"}) {
    EXPECT_EQ(ask(head("POST /hello", header + "\r\n"s)).problem(), "cross-site-request") << header;
  }
}

auto refuses_with(const char* text) {
  return testing::ThrowsMessage<std::runtime_error>(HasSubstr(text));
}

TEST(Listening, ThreadsShareAPortThatNoOtherServerCanJoin) {
  const Listeners first = listen_on("localhost:0", 3);
  EXPECT_EQ(first.sockets.size(), 3);
  EXPECT_EQ(first.address, fmt::format("127.0.0.1:{}", first.port));
  EXPECT_THAT([&] { listen_on(first.address, 1); }, refuses_with("already in use"));
}

TEST(Listening, OnlyWellFormedAddressesAreTakenAndWithoutTokensOnlyLoopback) {
  for (const char* address : {"0.0.0.0:0", "[::]:0"}) {
    EXPECT_THAT([&] { listen_on(address, 1); }, refuses_with("only on loopback")) << address;
  }
  for (const char* address : {"other.example:0", ":0"}) {
    EXPECT_THAT([&] { listen_on(address, 1, Clients::with_tokens); }, refuses_with("IP address")) << address;
  }
  for (const char* address : {"", "8080", "localhost", "localhost:http", "localhost:65536", "[::1]"}) {
    EXPECT_THAT([&] { listen_on(address, 1); }, refuses_with("HOST:PORT")) << address;
  }
}

}  // namespace
}  // namespace onehop::http
