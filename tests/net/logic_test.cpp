// The parts of the client that need no socket.
#include <deque>
#include <numeric>
#include <set>
#include <thread>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "onehop/net/backoff.hpp"
#include "onehop/net/retry.hpp"
#include "onehop/net/statement_log.hpp"

namespace onehop::net {
namespace {

using namespace std::chrono_literals;
using cql::ErrorCode;
using std::string;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Token, MatchesKnownVectors) {
  EXPECT_EQ(token_of("123"), -7468325962851647638);
  EXPECT_EQ(token_of(string(8, '\xfe')), -8927430733708461935);
  EXPECT_EQ(token_of("kremówki"), 4354931215268080151);
}

TEST(Token, OfBoundValuesFollowsTheKeyOrder) {
  const auto values = cql::Values::of(string("a"), string("bc"), std::optional<string>());
  const auto token = [&](const std::vector<std::uint16_t>& markers) { return token_of(values, markers); };
  EXPECT_EQ(token({1}), token_of("bc"));
  EXPECT_EQ(token({1, 0}), token_of(from_hex("000262630000016100").value()));
  EXPECT_EQ(token({0, 2}), std::nullopt);
  EXPECT_EQ(token({}), std::nullopt);
}

Replication simple(int factor) {
  return {{"class", "org.apache.cassandra.locator.SimpleStrategy"},
          {"replication_factor", std::to_string(factor)}};
}

Replication by_dc(Replication factors) {
  factors["class"] = "org.apache.cassandra.locator.NetworkTopologyStrategy";
  return factors;
}

TEST(Placement, WalksTheRing) {
  const std::vector<NodeInfo> nodes{{.dc = "east", .rack = "a", .tokens = {10}},
                                    {.dc = "east", .rack = "a", .tokens = {20}},
                                    {.dc = "west", .rack = "a", .tokens = {30}},
                                    {.dc = "east", .rack = "a", .tokens = {40}},
                                    {.dc = "east", .rack = "b", .tokens = {50}}};
  EXPECT_THAT(Placement(nodes, simple(2)).replicas(20), ElementsAre(1, 2));
  EXPECT_THAT(Placement(nodes, simple(2)).replicas(41), ElementsAre(4, 0));
  EXPECT_THAT(Placement(nodes, simple(2)).replicas(51), ElementsAre(0, 1));
  EXPECT_THAT(Placement(nodes, by_dc({{"east", "2"}})).replicas(0), ElementsAre(0, 4));
  EXPECT_THAT(Placement(nodes, by_dc({{"east", "3"}, {"west", "3"}})).replicas(0), ElementsAre(0, 1, 2, 4));
  EXPECT_THAT(Placement(nodes, by_dc({{"east", "3/1"}})).replicas(0), IsEmpty());
  EXPECT_THAT(Placement(nodes, {{"class", "LocalStrategy"}}).replicas(0), IsEmpty());
  EXPECT_THAT(Placement({}, simple(1)).replicas(0), IsEmpty());
}

RC_GTEST_PROP(Placement, SpreadsReplicasOverAsManyRacksAsItCan, (Token token)) {
  std::vector<NodeInfo> nodes(*rc::gen::inRange(1, 12));
  std::set<string> racks;
  for (Token index = 0; NodeInfo & node : nodes) {
    node.dc = "dc";
    node.rack = *racks.insert(*rc::gen::element<string>("a", "b", "c")).first;
    for (int n = 0; n < 4; ++n)
      node.tokens.push_back((*rc::gen::arbitrary<Token>() & ~Token{0xff}) | index++);
  }
  const std::size_t factor = *rc::gen::inRange(1, 6);
  const std::size_t copies = std::min(factor, nodes.size());
  const Placement placement(nodes, by_dc({{"dc", std::to_string(factor)}}));

  const auto replicas = placement.replicas(token);
  std::set<string> used;
  for (const auto replica : replicas) used.insert(nodes[replica].rack);
  RC_ASSERT(std::set(replicas.begin(), replicas.end()).size() == copies);
  RC_ASSERT(used.size() == std::min(factor, racks.size()));

  double owned = 0;
  for (Placement::Index node = 0; node < nodes.size(); ++node) owned += placement.ownership(node);
  RC_ASSERT(std::abs(owned - static_cast<double>(copies)) < 1e-9);
}

TEST(Retry, JudgesEachSetback) {
  using enum Verdict;
  const auto error = [](ErrorCode code, cql::Shortfall shortfall) {
    return cql::ServerError{code, "", std::move(shortfall)};
  };
  struct Case {
    std::optional<cql::ServerError> error;
    Verdict if_idempotent;
    Verdict otherwise;
  };
  for (int index = 0;
       const Case& test : std::vector<Case>{
           {std::nullopt, next_node, fail},
           {{{ErrorCode::overloaded}}, next_node, fail},
           {{{ErrorCode::server}}, next_node, fail},
           {{{ErrorCode::bootstrapping}}, next_node, next_node},
           {{{ErrorCode::invalid}}, fail, fail},
           {error(ErrorCode::unavailable, {}), next_node, next_node},
           {error(ErrorCode::write_failure, {}), next_node, fail},
           {error(ErrorCode::write_timeout, {.write_type = "SIMPLE"}), fail, fail},
           {error(ErrorCode::write_timeout, {.write_type = "BATCH_LOG"}), same_node, fail},
           {error(ErrorCode::read_timeout, {.required = 2, .available = 2}), same_node, fail},
           {error(ErrorCode::read_timeout, {.required = 2, .available = 1}), fail, fail},
           {error(ErrorCode::read_timeout, {.required = 2, .available = 2, .data_present = true}), fail,
            fail},
       }) {
    SCOPED_TRACE(index++);
    const cql::ServerError* reply = test.error ? &*test.error : nullptr;
    EXPECT_EQ(judge({.error = reply, .idempotent = true}), test.if_idempotent);
    EXPECT_EQ(judge({.error = reply}), test.otherwise);
    if (reply != nullptr && concerns_replicas(*reply)) {
      EXPECT_EQ(judge({.error = reply, .idempotent = true, .replica_retries = 1}), fail);
      EXPECT_EQ(judge({.error = reply, .conditional = true}), fail);
    }
  }
  EXPECT_EQ(judge({.written = false}), next_node);
}

TEST(HedgeBudget, AllowsItsReserveAndThenAShareOfTheRequests) {
  HedgeBudget budget;
  for (int quiet = 0; quiet < 100'000; ++quiet) budget.earn();
  int hedges = 0;
  while (budget.spend()) ++hedges;
  EXPECT_EQ(hedges, HedgeBudget::reserve);

  hedges = 0;
  for (int request = 0; request < 10'000; ++request) {
    budget.earn();
    hedges += budget.spend() ? 1 : 0;
  }
  EXPECT_EQ(hedges, 500);
}

struct RecordedCall : Call {
  void on_reply(cql::Response&& response) override { outcome += response.warnings.at(0); }
  void on_loss(const Error& /*cause*/, bool written) override { outcome += written ? "written" : "unsent"; }
  string outcome;
};

const cql::Request ping{cql::Options{}};

cql::StreamId flush_one(Multiplexer& multiplexer) {
  return cql::Reader(multiplexer.take_output().substr(2)).number<cql::StreamId>();
}

RC_GTEST_PROP(Multiplexer, HandsEachReplyToItsOwnCallerOrToNobody, (const std::vector<std::uint8_t>& steps)) {
  Multiplexer multiplexer;
  std::deque<RecordedCall> calls;
  std::map<cql::StreamId, std::size_t> owed;
  std::set<std::size_t> abandoned;
  for (const std::uint8_t step : steps) {
    if (owed.empty() || step % 4 < 2) {
      multiplexer.send(calls.emplace_back(), ping);
      RC_ASSERT(owed.emplace(flush_one(multiplexer), calls.size() - 1).second);
      continue;
    }
    const auto [stream, index] = *std::next(owed.begin(), step / 4 % std::ssize(owed));
    if (step % 4 == 2) {
      calls[index].abandon();
      abandoned.insert(index);
    } else {
      multiplexer.deliver(stream, {.warnings = {std::to_string(index)}});
      RC_ASSERT(calls[index].outcome == (abandoned.erase(index) > 0 ? "" : std::to_string(index)));
      owed.erase(stream);
    }
    RC_ASSERT(multiplexer.in_flight() == owed.size());
    RC_ASSERT(multiplexer.orphans() == abandoned.size());
  }
}

TEST(Multiplexer, KnowsWhichRequestsLeft) {
  Multiplexer multiplexer;
  std::array<RecordedCall, 3> calls;
  multiplexer.send(calls[0], ping);
  multiplexer.send(calls[1], ping);
  multiplexer.take_output();
  multiplexer.send(calls[2], ping);
  calls[1].abandon();
  multiplexer.fail_all(Error(Failure::unavailable, ""));
  EXPECT_THAT((std::array{calls[0].outcome, calls[1].outcome, calls[2].outcome}),
              ElementsAre("written", "", "unsent"));
  EXPECT_EQ(multiplexer.in_flight(), 0U);
}

TEST(Multiplexer, HasRoomForEveryStreamIdAndRefusesRepliesOnOthers) {
  Multiplexer multiplexer;
  std::deque<RecordedCall> calls;
  while (multiplexer.has_room()) multiplexer.send(calls.emplace_back(), ping);
  EXPECT_EQ(calls.size(), 32767U);
  multiplexer.deliver(32767, {.warnings = {""}});
  EXPECT_TRUE(multiplexer.has_room());
  EXPECT_THROW(multiplexer.deliver(32767, {}), cql::Malformed);
  EXPECT_THROW(multiplexer.deliver(0, {}), cql::Malformed);
}

RC_GTEST_PROP(FrameReader, FindsTheFramesHoweverTheyAreSplit, ()) {
  const auto size = rc::gen::oneOf(rc::gen::inRange(0, 20), rc::gen::inRange(0, 200'000));
  std::vector<string> bodies;
  string stream;
  for (int left = *rc::gen::inRange(1, 12); left > 0; --left) {
    string& body = bodies.emplace_back(*size, '\0');
    std::iota(body.begin(), body.end(), static_cast<unsigned char>(left));
    stream += from_hex("8400000108").value();
    cql::Writer(stream).cell(body);
  }

  FrameReader reader;
  std::vector<Bytes> found;  // kept to the end: later reads must not disturb them
  for (std::string_view rest = stream; !rest.empty();) {
    const std::span<char> space = reader.space();
    RC_ASSERT(!space.empty());
    const std::size_t read = rest.copy(space.data(), std::min<std::size_t>(space.size(), 1 + *size));
    rest.remove_prefix(read);
    reader.commit(read);
    while (auto frame = reader.next()) found.push_back(frame->body);
  }
  RC_ASSERT(std::ranges::equal(found, bodies, {}, &Bytes::view));
}

TEST(Timestamps, IncreaseWhileTheClockStandsOrStepsBack) {
  WriteTime clock(100us);
  Timestamps timestamps([&] { return clock; });
  EXPECT_EQ(timestamps.next(), WriteTime(100us));
  clock -= 50us;
  EXPECT_EQ(timestamps.next(), WriteTime(101us));
  EXPECT_EQ(timestamps.now(), WriteTime(101us));
  clock += 1000us;
  EXPECT_EQ(timestamps.next(), clock);
}

TEST(Timestamps, AreNeverSharedBetweenThreads) {
  Timestamps timestamps([] { return WriteTime(); });
  const auto draw = [&] {
    for (int i = 0; i < 100'000; ++i) timestamps.next();
  };
  std::thread other(draw);
  draw();
  other.join();
  EXPECT_EQ(timestamps.now(), WriteTime(200'000us));
}

TEST(Address, ParsesAndPrints) {
  EXPECT_EQ(Address::parse("db.example"), (Address{"db.example", 9042}));
  EXPECT_EQ(Address::parse("[::1]:1"), (Address{"::1", 1}));
  for (const char* text : {"192.0.2.1:65535", "[::1]:1"}) EXPECT_EQ(Address::parse(text).to_string(), text);
  for (const char* text : {"", ":1", "a:", "a:0", "a:65536", "a:70000", "a:b", "::1", "me@a", "a/b"})
    EXPECT_THROW(Address::parse(text), std::invalid_argument) << text;
}

TEST(Backoff, GrowsWithJitterToALimitUntilAConnectionLasts) {
  Backoff backoff;
  EXPECT_LE(backoff.next(), 2 * Backoff::shortest);
  for (int i = 0; i < 5; ++i) backoff.next();
  backoff.connection_lasted(1ms);
  std::set<Duration> pauses;
  for (int i = 0; i < 100; ++i) pauses.insert(backoff.next());
  EXPECT_GT(pauses.size(), 50U);
  EXPECT_GE(*pauses.begin(), Backoff::longest / 2);
  EXPECT_LE(*pauses.rbegin(), Backoff::longest);
  backoff.connection_lasted(1min);
  EXPECT_LE(backoff.next(), 2 * Backoff::shortest);
}

TEST(StatementLog, CutsMessagesBeforeAnyValue) {
  EXPECT_EQ(without_values("Appending to commitlog"), "Appending to commitlog");
  EXPECT_EQ(without_values("Read 1 live rows for query SELECT v FROM t WHERE k = 7"),
            "Read 1 live rows for query SELECT v FROM t WHERE k ");
  for (const char* message : {"Invalid STRING constant (secret) for v", "Unable to make int from 'secret'",
                              "Digest mismatch for key secret", "Writing large partition ks/t:secret"}) {
    EXPECT_THAT(without_values(message), testing::Not(testing::HasSubstr("secret")));
  }
}

}  // namespace
}  // namespace onehop::net
