// The client behind proxies that inject faults, in front of a real node.
#include "net/support.hpp"
#include "support/fault_proxy.hpp"

namespace onehop::net {
namespace {

using cql::Opcode;
using test::Fault;
using test::SeenRequest;
using testing::ElementsAre;
using testing::SizeIs;
namespace forge = test::forge;

std::string result_frame(const SeenRequest& request, const std::function<void(cql::Writer&)>& write_body) {
  std::string frame;
  cql::Writer out(frame);
  out.number(cql::response_version);
  out.number(std::uint8_t{0});
  out.number(request.stream);
  out.number(Opcode::result);
  out.sized([&] { write_body(out); });
  return frame;
}

// The node lists the second proxy as a peer, so the client sees two replicas to retry and hedge between.
class Faults : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    node().query("CREATE KEYSPACE f WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    node().query("CREATE TABLE f.numbers (k int PRIMARY KEY, v int)");
    node().query("CREATE TABLE f.counts (k text PRIMARY KEY, n counter)");
    node().query("ALTER KEYSPACE f WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 2}");
  }

  void SetUp() override {
    node().query(fmt::format(
        "INSERT INTO system.peers_v2 (peer, peer_port, host_id, data_center, rack, tokens, native_address, "
        "native_port) VALUES ('127.0.0.1', 1, now(), 'dc1', 'rack1', {{'0'}}, '127.0.0.1', {})",
        proxies[1].endpoint().port()));
    options.contact_points = {{"127.0.0.1", proxies[0].endpoint().port()}};
    options.consistency = cql::Consistency::local_one;
  }

  void TearDown() override {
    client.reset();
    node().query("DELETE FROM system.peers_v2 WHERE peer = '127.0.0.1'");
  }

  void connect() {
    Session& session = client.emplace(options).session;
    put.emplace(session, "INSERT INTO f.numbers (k, v) VALUES (?, ?)", Idempotent::yes);
    get.emplace(session, "SELECT v FROM f.numbers WHERE k = ?");
    increment.emplace(session, "UPDATE f.counts SET n = n + 1 WHERE k = '" + name + "'");
    client->connect();
    await_both_nodes();
  }

  void await_both_nodes() {
    client->until([&] { return total(&NodeStatus::connections) == 2; });
  }

  // The fault applies `times` times in all, whichever proxy is asked.
  void inject(Fault fault) {
    fault.when = [left = std::make_shared<std::atomic<int>>(fault.times)](auto&) { return (*left)-- > 0; };
    for (auto& proxy : proxies) proxy.inject(fault);
  }

  // Since the last call.
  std::vector<SeenRequest> take_seen(Opcode opcode) {
    std::vector<SeenRequest> seen;
    for (auto& proxy : proxies) {
      std::ranges::move(proxy.requests(opcode), std::back_inserter(seen));
      proxy.forget_requests();
    }
    return seen;
  }

  std::size_t count_seen(Opcode opcode) const {
    return proxies[0].requests(opcode).size() + proxies[1].requests(opcode).size();
  }

  template <class Figure>
  Figure total(Figure NodeStatus::* figure) const {
    Figure sum = 0;
    for (const NodeStatus& status : client->session.node_statuses("f")) sum += status.*figure;
    return sum;
  }

  Task<> expect_number(int key, int expected, RequestOptions request = {}) {
    const auto row = co_await (*get)(key).first(request);
    EXPECT_EQ(row, std::tuple(expected));
  }

  void write(int key, int value) { client->run((*put)(key, value).run()); }
  void add_one() { client->run((*increment)().run()); }
  std::string count() const {
    return node().query("SELECT CAST(n AS text) FROM f.counts WHERE k = '" + name + "'").at(0);
  }
  const Stats& stats() const { return client->session.stats(); }

  static const node::Node& node() { return plain_node(); }
  static test::FaultProxy::Endpoint endpoint() {
    return {asio::ip::make_address(node().address()), node().port()};
  }

  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  std::array<test::FaultProxy, 2> proxies{test::FaultProxy(endpoint()), test::FaultProxy(endpoint())};
  SessionOptions options = options_for(node().access());
  std::optional<Client> client;
  std::optional<Write<int, int>> put;
  std::optional<Query<std::tuple<int>(int)>> get;
  std::optional<Write<>> increment;
};

TEST_F(Faults, BytesMayArriveOneByOne) {
  options.connection.lz4 = true;
  connect();
  for (auto& proxy : proxies) proxy.split_bytes(true);
  client->run_many(5, [&](int i) { return (*put)(i, -i).run(); });
  client->run_many(5, [&](int i) { return expect_number(i, -i); });
}

TEST_F(Faults, AnIdempotentWriteOutlivesACutAndKeepsItsTimestamp) {
  connect();
  for (const bool applied : {false, true}) {
    inject({.opcode = Opcode::execute, .forward = applied, .cut = true});
    write(1, applied ? 1 : 0);
    const auto sent = take_seen(Opcode::execute);
    ASSERT_THAT(sent, SizeIs(2));
    EXPECT_EQ(sent[0].timestamp.value(), sent[1].timestamp.value());
    await_both_nodes();
  }
  client->run(expect_number(1, 1));
}

TEST_F(Faults, AnyOtherWriteIsSentAgainOnlyIfItNeverLeft) {
  connect();
  inject({.opcode = Opcode::prepare, .cut = true});
  add_one();
  await_both_nodes();

  for (const bool applied : {false, true}) {
    inject({.opcode = Opcode::execute, .forward = applied, .cut = true});
    EXPECT_THAT([&] { add_one(); }, fails_as(Failure::unavailable));
    await_both_nodes();
  }
  EXPECT_THAT(take_seen(Opcode::execute), SizeIs(3));
  EXPECT_EQ(count(), "2");
}

TEST_F(Faults, ErrorsAreRetriedOnlyWhereThatIsSafeAndUseful) {
  const std::function<void()> reading = [&] { client->run(expect_number(1, 1)); };
  const std::function<void()> writing = [&] { write(1, 1); };
  const std::function<void()> counting = [&] { add_one(); };
  const std::function<void()> claiming = [&] {
    const ConditionalWrite<> claim{client->session, "UPDATE f.numbers SET v = 1 WHERE k = -1 IF EXISTS"};
    client->run(claim().applied());
  };
  struct Case {
    const std::function<void()>& request;
    test::Forgery error;
    int times;
    std::size_t attempts;
    std::optional<Failure> failure{};
  };
  connect();
  for (int index = 0; const Case& test : {
                          Case{writing, forge::overloaded(), 1, 2},
                          Case{writing, forge::overloaded(), 2, 2, Failure::overloaded},
                          Case{writing, forge::write_timeout(), 1, 1, Failure::timeout},
                          Case{writing, forge::write_timeout("BATCH_LOG"), 1, 2},
                          Case{reading, forge::read_timeout(2, 2), 1, 2},
                          Case{reading, forge::read_timeout(2, 2), 2, 2, Failure::timeout},
                          Case{counting, forge::server_error(), 1, 1, Failure::failed},
                          Case{counting, forge::bootstrapping(), 1, 2},
                          Case{counting, forge::unavailable(), 1, 2},
                          Case{claiming, forge::unavailable(), 1, 1, Failure::unavailable},
                      }) {
    SCOPED_TRACE(index++);
    inject({.opcode = Opcode::execute, .times = test.times, .reply = test.error});
    if (test.failure) {
      EXPECT_THAT(test.request, fails_as(*test.failure, "forged"));
    } else {
      test.request();
    }
    EXPECT_THAT(take_seen(Opcode::execute), SizeIs(test.attempts));
  }
  EXPECT_EQ(count(), "2");
}

TEST_F(Faults, AForgottenStatementIsPreparedOnceHoweverManyWait) {
  connect();
  write(1, 1);
  client->run(expect_number(1, 1));
  take_seen(Opcode::prepare);

  // The proxies answer all the reads themselves, and so before the node can answer a PREPARE.
  constexpr int readers = 50;
  inject({.opcode = Opcode::execute, .times = readers, .reply = forge::unprepared()});
  for (auto& proxy : proxies) proxy.hold_replies();
  std::vector<std::future<void>> reads(readers);
  for (auto& read : reads) read = client->start(expect_number(1, 1));
  client->until([&] { return count_seen(Opcode::execute) == readers; });
  for (auto& proxy : proxies) proxy.release_replies();
  for (auto& read : reads) client->finish(read);

  EXPECT_EQ(stats().prepared_again, 1U * readers);
  for (auto& proxy : proxies) EXPECT_LE(proxy.requests(Opcode::prepare).size(), 1U);

  inject({.opcode = Opcode::execute, .times = 100, .reply = forge::unprepared()});
  EXPECT_THAT([&] { write(1, 1); }, fails_as(Failure::failed)) << "a node that never remembers";
}

TEST_F(Faults, PagingGoesOnPastEmptyPages) {
  connect();
  for (const int key : {100, 101}) write(key, key);
  const Query<std::tuple<int>()> both{client->session, "SELECT v FROM f.numbers WHERE k IN (100, 101)"};
  const std::string resume = client->run(both().pages(1).next())->paging_state().value();
  inject({.opcode = Opcode::execute, .times = 2, .reply = [resume](const SeenRequest& request) {
            constexpr int rows = 2;
            constexpr int more_pages_and_no_metadata = 6;
            return result_frame(request, [&](cql::Writer& out) {
              for (const int field : {rows, more_pages_and_no_metadata, /*columns=*/1}) out.number(field);
              out.cell(resume);
              out.int_count(0);
            });
          }});

  auto pager = both().pages(10);
  std::vector<std::size_t> sizes;
  while (const auto page = client->run(pager.next())) sizes.push_back(page->size());
  EXPECT_THAT(sizes, ElementsAre(0, 0, 1));
}

TEST_F(Faults, AMalformedFrameClosesOnlyItsConnection) {
  connect();
  write(1, 1);
  for (std::uint64_t opened = 2; const char* frame : {
                                     "485454502f312e3120",            // HTTP
                                     "84000001087fffffff",            // 2 GiB
                                     "840000010800000002ffff",        // cut short
                                     "8400700008000000040000000a",    // no such kind
                                     "84007000080000000400000001",    // no such stream
                                     "8401000108000000050000000fff",  // not LZ4
                                 }) {
    inject({.opcode = Opcode::execute, .reply = forge::bytes(from_hex(frame).value())});
    client->run(expect_number(1, 1));
    await_both_nodes();
    EXPECT_EQ(total(&NodeStatus::connections_opened), ++opened) << frame;
  }
}

TEST_F(Faults, ALateReplyGoesToNobody) {
  connect();
  client->run_many(40, [&](int i) { return (*put)(i, i).run(); });
  client->run(expect_number(0, 0));
  for (auto& proxy : proxies) proxy.hold_replies();
  for (int key = 0; key < 5; ++key) {
    EXPECT_THAT([&] { client->run(expect_number(key, key, {.deadline = Clock::now() + 20ms})); },
                fails_as(Failure::timeout));
  }
  EXPECT_GT(total(&NodeStatus::orphans), 0U);

  std::vector<std::future<void>> reads(20);
  for (int key = 20; auto& read : reads) {
    read = client->start(expect_number(key, key));
    ++key;
  }
  client->until([&] { return total(&NodeStatus::in_flight) >= reads.size(); });
  for (auto& proxy : proxies) proxy.release_replies();
  for (auto& read : reads) client->finish(read);
  client->until([&] { return total(&NodeStatus::orphans) == 0; });
  EXPECT_EQ(total(&NodeStatus::connections_opened), 2U);
}

TEST_F(Faults, CancellingCallersEndsTheirRequestsAndTooManyOrphansEndTheConnection) {
  options.connection.max_orphans = 4;
  connect();
  write(1, 1);
  take_seen(Opcode::execute);

  inject({.opcode = Opcode::execute, .times = 9});
  async::Scope callers(client->session.executor());
  for (int i = 0; i < 9; ++i) callers.spawn((*put)(1, 2).run({.deadline = Instant::max()}));
  client->until([&] { return count_seen(Opcode::execute) == 9; });
  callers.cancel();
  client->run(callers.join());

  client->until([&] { return total(&NodeStatus::connections_opened) > 2; });
  EXPECT_LE(total(&NodeStatus::orphans), 4U);
  EXPECT_THAT(take_seen(Opcode::execute), SizeIs(9));
  client->run(expect_number(1, 1));
}

TEST_F(Faults, AHeartbeatFindsADeadIdleConnection) {
  options.connection.heartbeat_interval = 50ms;
  options.connection.heartbeat_timeout = 2s;
  connect();
  client->until([&] { return count_seen(Opcode::options) > 6; });
  proxies[1].hold_replies();
  client->until([&] { return total(&NodeStatus::connections) == 1; });
  proxies[1].release_replies();
  await_both_nodes();
}

TEST_F(Faults, AnUnansweredReadIsHedged) {
  options.hedging = true;
  connect();
  write(1, 1);
  inject({.opcode = Opcode::execute});
  client->run(expect_number(1, 1));
  EXPECT_GE(stats().hedges_won, 1U);
}

TEST_F(Faults, OnlyThePreparationOfAnUnsafeWriteIsHedged) {
  options.hedging = true;
  connect();
  // One write prepares the statement. The other sends it as its hedge, and then gets its own PREPARE's reply.
  proxies[1].hold_replies();
  inject({.opcode = Opcode::execute, .times = 100});
  std::vector<std::future<void>> writes;
  for (const NodeStatus& status : client->session.node_statuses("f")) {
    writes.push_back(client->start((*increment)().run({.prefer = status.info.id})));
  }
  client->until([&] { return count_seen(Opcode::execute) == 2; });
  proxies[1].release_replies();
  client->pause(500ms);
  EXPECT_THAT(take_seen(Opcode::execute), SizeIs(2));
}

TEST_F(Faults, ClosingFailsTheRequestsInFlight) {
  connect();
  inject({.opcode = Opcode::execute, .times = 2});
  auto unanswered = client->start((*put)(1, 1).run());
  client->until([&] { return count_seen(Opcode::execute) == 1; });
  client->run(client->session.close());
  EXPECT_THAT([&] { client->finish(unanswered); }, fails_as(Failure::unavailable));
  EXPECT_THAT([&] { write(1, 1); }, fails_as(Failure::unavailable));
  client->until([&] { return proxies[0].open_connections() + proxies[1].open_connections() == 0; });
}

}  // namespace
}  // namespace onehop::net
