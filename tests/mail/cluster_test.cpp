// Several instances of the real program: beside collectors, stale replicas and another data centre.
#include <csignal>

#include "mail/support.hpp"

namespace onehop::test {
namespace {

using std::string;
using testing::HasSubstr;
using Clock = std::chrono::steady_clock;

node::Output collect(const node::Access& access, const Arguments& more = {}) {
  Arguments argv = using_node(access, more);
  argv.insert(argv.begin(), {ONEHOP_PROGRAM, "gc", "--grace", "0"});
  return node::run({argv});
}

TEST(Collection, LosesNothingBesideUploadsOfTheSameContentAndLeavesNothing) {
  const node::Cluster cluster({.heap_mib = 1024, .nodetool = true});
  const Arguments common =
      using_node(cluster.access(), {"--set=cache.size=0", "--set=server.stall_timeout=1h",
                                    "--set=cassandra.clock_bound=100ms", "--set=cassandra.lease=200ms"});
  Arguments collecting = common;
  collecting.insert(collecting.end(), {"--set=gc.interval=50ms", "--set=gc.grace=0", "--set=gc.memory=1MiB"});
  const Server first(collecting);
  const Server second(collecting);
  const Server frozen(common);
  const std::array servers{&first.ready(), &second.ready()};

  // Contents share their first chunk in pairs.
  std::vector<string> contents;
  for (int i = 0; i < 24; ++i)
    contents.push_back(random_bytes(256 << 10, i / 2) + random_bytes(20'000, 100 + i));

  // This upload deduplicates against a blob that is then deleted, and is frozen until the end.
  const string slow = random_bytes(2 << 20, 200);
  const string original = first.upload("original", slow);
  const string request = http::post("/v1/blobs/slow", slow);
  http::Client slow_client(frozen.ready().port());
  slow_client.send(request.substr(0, 1'200'000));
  await("four chunks are found", [&] { return frozen.metric("chunks_deduplicated_total") == 4; });
  frozen.process().signal(SIGSTOP);
  EXPECT_EQ(first.ask("DELETE " + original).status, 204);

  std::atomic<bool> over = false;
  std::atomic<int> cycles = 0;
  const auto churn = [&](User& user, std::size_t worker) {
    std::mt19937_64 random(worker);
    const string own = fmt::format("w{}", worker);
    for (const string& mailbox : {own, own + "-archive"}) user.create(mailbox);
    for (User elsewhere(second, "ann"); !over && !testing::Test::HasFailure(); ++cycles) {
      const string& content = contents[random() % contents.size()];
      const auto linger = [&] { std::this_thread::sleep_for(1ms * (random() % 600)); };
      if (random() % 2 == 0) {
        const string path = servers[random() % 2]->upload(own, content);
        linger();
        EXPECT_TRUE(servers[random() % 2]->ask("GET " + path).body == content);
        EXPECT_EQ(servers[random() % 2]->ask("DELETE " + path).status, 204);
      } else {
        const string raw = message_with(base64(content));
        const Posted message = user.post(own, raw);
        elsewhere.file(own + "-archive", message.id);
        user.unfile(own, message.id);
        linger();
        EXPECT_TRUE(elsewhere.get(message.attachment()) == content);
        EXPECT_TRUE(user.get(message.path + "/raw") == raw);
        elsewhere.unfile(own + "-archive", message.id);
      }
    }
  };
  const auto removed = [&](std::size_t i) { return servers[i]->metric("gc_chunks_removed_total"); };
  {
    const std::jthread load([&] { in_parallel(first, "ann", 6, churn, 6); });
    for (const auto end = Clock::now() + scaled(5s, 300s); Clock::now() < end && !HasFailure();) {
      const std::array before{removed(0), removed(1)};
      std::this_thread::sleep_for(5s);
      EXPECT_NO_THROW(
          await("both reclaim", [&] { return removed(0) > before[0] && removed(1) > before[1]; }));
    }
    over = true;
  }
  fmt::print("{} cycles beside {} collections, which removed {} and {} chunks.\n", cycles.load(),
             first.metric("gc_runs_total") + second.metric("gc_runs_total"), removed(0), removed(1));
  for (const Server* server : servers) EXPECT_EQ(server->metric(R"(gc_runs_total{outcome="failed")"), 0);

  frozen.process().signal(SIGCONT);
  frozen.ready();
  EXPECT_EQ(slow_client.ask(request.substr(1'200'000)).status, 201);
  EXPECT_TRUE(first.ask("GET " + blob_path("slow", slow)).body == slow);
  EXPECT_EQ(first.ask("DELETE " + blob_path("slow", slow)).status, 204);

  EXPECT_EQ(collect(cluster.access()).exit.code, 0);
  EXPECT_THAT(collect(cluster.access()).text, HasSubstr("removed 0 of 0 chunks, and 0 unfiled messages"));
  cluster[0].nodetool({"flush"});
  cluster[0].nodetool({"compact", "onehop"});
  contents.push_back(slow);
  const auto files = flushed_files(cluster[0], "onehop");
  EXPECT_FALSE(files.empty());
  for (const auto& file : files) {
    const string stored = node::read_file(file);
    for (const string& content : contents) {
      EXPECT_EQ(stored.find(content.substr(0, 32)), string::npos) << file;
      EXPECT_EQ(stored.find(content.substr(content.size() - 32)), string::npos) << file;
    }
  }
}

// Without hints, a node that was down stays stale until it is read from.
TEST(StaleReplicas, NeitherKeepARightAliveNorMisleadTheCollector) {
  node::Cluster cluster({.nodes = node::data_centres({3, 1}),
                         .settings = {{"hinted_handoff_enabled", "false"}, {"dynamic_snitch", "false"}}});
  const Server first(using_node(cluster.access()));
  const Server second(using_node(cluster[1].access()));
  const std::array servers{&first.ready(), &second.ready()};
  User ann(first, "ann");

  std::vector<Posted> revoked;
  std::vector<Posted> removed;
  const string content = random_bytes(100'000, 1);
  for (int i = 0; i < 6; ++i) {
    const string mailbox = fmt::format("m{}", i);
    ann.create(mailbox, R"({"readers": ["bob"]})");
    for (auto* list : {&revoked, &removed}) {
      list->push_back(ann.post(mailbox, message_with(base64(random_bytes(1000, i)))));
      for (const Server* server : servers) User(*server, "bob").expect_everywhere(200, list->back());
    }
  }
  EXPECT_EQ(first.ask("DELETE " + first.upload("old", content)).status, 204);

  cluster[2].kill();
  cluster[3].kill();
  for (int i = 0; i < 6; ++i) {
    ann.unfile(fmt::format("m{}", i), removed[i].id);
    User(second, "bob").expect_everywhere(404, removed[i]);
    ann.expect(200, fmt::format("PUT /v1/mailboxes/m{}", i), "{}");
  }
  const string path = first.upload("new", content);  // The other data centre knows only that it was deleted.
  EXPECT_EQ(collect(cluster.access()).exit.code, 1);
  cluster.start();

  await("the stale node is used",
        [&] { return first.metric("cql_node_up") >= 3 && second.metric("cql_node_up") >= 3; });
  for (const Server* server : servers) {
    for (const Posted& message : revoked) User(*server, "bob").expect_everywhere(404, message);
    for (const Posted& message : removed) User(*server, "ann").expect_everywhere(404, message);
  }

  EXPECT_THAT(collect(cluster[3].access(), {"--dry-run"}).text,
              HasSubstr("would remove 0 of 7 chunks, and 6"));
  EXPECT_THAT(collect(cluster[3].access()).text, HasSubstr("removed 0 of 7 chunks, and 6"));
  EXPECT_TRUE(second.ask("GET " + path).body == content);
}

}  // namespace
}  // namespace onehop::test
