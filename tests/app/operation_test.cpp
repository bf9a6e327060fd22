// Starting, watching and stopping the real program.
#include <csignal>

#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "app/shared.hpp"
#include "onehop/base/bytes.hpp"
#include "support/content.hpp"

namespace onehop::test {
namespace {

using std::string;
using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Arguments with(const Arguments& more = {}) {
  return using_node(shared_node().access(), more);
}

TEST(Start, StopsWithOneLineThatSaysWhatToChange) {
  const node::TempDir directory;
  const string other_authority = node::CertificateAuthority(directory.path() / "ca").identity().certificate;
  for (const auto& [setting, advice] :
       std::map<string, string>{{"password=wrong", "check user and password"},
                                {"tls.ca_file=" + other_authority, "check tls.ca_file"},
                                {"local_dc=mars", "set local_dc"},
                                {"keyspace=no-dashes", "choose a name"},
                                {"keyspce=typo", "unknown key \"cassandra.keyspce\""}}) {
    const Server server(with({"--set=cassandra." + setting}));
    EXPECT_NE(server.process().wait().code, 0);
    const string log = server.log();
    EXPECT_THAT(log.substr(log.rfind('\n', log.size() - 2) + 1),
                AllOf(testing::StartsWith("onehop: "), HasSubstr(advice)));
  }
}

TEST(Start, WaitsForCassandraAndLaterOutlivesIt) {
  shared_node().stop();
  const Server server(with({"--set=cache.size=0"}));
  await("the server says why",
        [&] { return server.ask("GET /readyz").body.find("refused") != string::npos; });
  EXPECT_EQ(server.ask("GET /healthz").status, 200);
  EXPECT_EQ(server.send("POST /v1/blobs/early", "x").status, 503);
  EXPECT_EQ(server.ask("GET " + blob_path("early", "x")).status, 503);

  shared_node().start();
  const string path = server.ready().upload("early", "x");

  shared_node().kill();
  await("the server has noticed", [&] { return server.ask("GET /readyz").status == 503; });
  for (const string& line :
       {"GET " + path, "DELETE " + path, string("GET /v1/blobs"), string("POST /v1/blobs/a")}) {
    const http::Reply reply = server.ask(line);
    EXPECT_EQ(reply.status, 503) << line;
    EXPECT_TRUE(reply.headers.contains("Retry-After"));
  }
  shared_node().start();
  EXPECT_EQ(server.ready().ask("GET " + path).body, "x");
}

TEST(Stop, LetsAnUploadFinish) {
  const Server server(with());
  const string content = random_bytes(4 << 20, 11);
  const string request = http::post("/v1/blobs/last", content);
  http::Client client(server.ready().port());
  client.send(request.substr(0, request.size() / 2));
  await("the upload has begun", [&] { return server.metric("chunks_written_total") > 0; });

  server.process().signal(SIGTERM);
  await("the server is stopping", [&] { return server.log().find("stopping") != string::npos; });
  EXPECT_EQ(client.ask(request.substr(request.size() / 2)).status, 201);
  EXPECT_EQ(server.process().wait().code, 0);
  EXPECT_TRUE(Server(with()).ready().ask("GET " + blob_path("last", content)).body == content);
}

TEST(Download, ReadsOnlyAsFarAsItsClientAndEndsWithIt) {
  const Server server(with());
  const string path = server.ready().upload("large", random_bytes(64 << 20, 12));
  http::Client client(server.port());
  client.send(http::head("GET " + path));
  client.read_head();
  std::this_thread::sleep_for(1s);
  client.reset();
  await("the request has ended", [&] { return server.metric("http_broken_total") == 1; });
  EXPECT_LT(server.metric("optimistic_reads_total"), 128);  // of 256 chunks
}

TEST(Cluster, IsDescribed) {
  const Server server(with({"--threads=2"}));
  server.ready().upload("described", "x");
  const auto cluster = boost::json::parse(server.ask("GET /v1/cluster").body);
  EXPECT_EQ(cluster.at("data_centres"), boost::json::parse(R"([{"name": "dc1", "nodes": 1, "up": 1}])"));
  const auto& node = cluster.at("nodes").at(0);
  EXPECT_EQ(node.at("state"), "up");
  EXPECT_NEAR(node.at("ownership").to_number<double>(), 1, 1e-9);
  EXPECT_EQ(node.at("connections"), 2);
  EXPECT_GT(node.at("latency_ms").at("write").to_number<double>(), 0);
  EXPECT_GT(server.metric("cql_request_duration_seconds_count"), 0);
}

TEST(StatementLog, IsSwitchedUnderLoadAndShowsValuesOnlyWhenAsked) {
  const Server server(with({"--threads=2", "--set=cache.size=0"}));
  const string bucket = "confidential";
  const auto shows_values = testing::AnyOf(HasSubstr(bucket), HasSubstr(to_hex(bucket)));
  Load load(server.ready(), bucket);

  // What is logged from the switch until `awaited` has come and some more blobs are stored.
  const auto logged_with = [&](const string& setting, const string& awaited) {
    EXPECT_EQ(server.send("PUT /v1/admin/statement-log", setting).status, 200);
    if (awaited.empty()) std::this_thread::sleep_for(1s);  // Traces are fetched a little later.
    const std::size_t start = server.log().size();
    await(awaited, [&] { return server.log().find(awaited, start) != string::npos; });
    load.progress(40);
    return server.log().substr(start);
  };
  EXPECT_THAT(logged_with(R"({"level": "statements"})", "SELECT key, data"),
              AllOf(HasSubstr("| LOCAL_ONE | 127."), HasSubstr(" ms | 1 rows"), Not(HasSubstr("trace")),
                    Not(shows_values)));
  EXPECT_THAT(logged_with(R"({"level": "trace"})", " us | "), Not(shows_values));
  EXPECT_THAT(logged_with(R"({"level": "statements", "values": true})", "statement:"), shows_values);
  EXPECT_THAT(logged_with(R"({"level": "off"})", ""), Not(HasSubstr("statement")));
  EXPECT_EQ(server.send("PUT /v1/admin/statement-log", R"({"level": "all"})").status, 400);
  EXPECT_THAT(load.finish().failures, IsEmpty());
}

TEST(PrivateNode, LosesNoAcknowledgedBlobToKill9) {
  const node::TempDir directory;
  const Arguments arguments{"--data-dir", directory.path() / "data", "--set=private_node.heap=512MiB"};
  const auto has_node = [&] {
    return node::run({{"pgrep", "--full", "storagedir=" + directory.path().string()}}).exit.code == 0;
  };

  const Server killed(arguments);
  Load load(killed.ready(), "durable");
  load.progress(200);
  ASSERT_TRUE(has_node());
  killed.process().kill();  // The kernel then sends the node SIGKILL too.
  load.finish();
  await("no orphan is left", [&] { return !has_node(); });

  const Server restarted(arguments);
  load.expect_nothing_lost(restarted.ready());
  EXPECT_EQ(restarted.process().stop().code, 0);
  EXPECT_FALSE(has_node());
}

}  // namespace
}  // namespace onehop::test
