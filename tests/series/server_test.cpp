#include "app/server.hpp"

#include <csignal>
#include <fstream>

#include <absl/time/clock.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "onehop/node/ports.hpp"
#include "series/model.hpp"
#include "store/support.hpp"

namespace onehop::store::series {
namespace {

namespace json = boost::json;
using test::Arguments;
using test::Server;
using testing::HasSubstr;

// In a zone whose offset is no whole hour, which must make no difference.
Arguments settings(const Arguments& more = {}) {
  static const int zone_set = setenv("TZ", "Asia/Kathmandu", 1);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_EQ(zone_set, 0);
  Arguments all{"--keyspace=series_served", "--set=cassandra.lease=300ms",
                "--set=cassandra.clock_bound=100ms"};
  all.insert(all.end(), more.begin(), more.end());
  return test::using_node(shared_node().access(), all);
}

node::Command command(Arguments words, const Arguments& more = {}) {
  words.insert(words.begin(), ONEHOP_PROGRAM);
  for (const std::string& word : settings(more)) words.push_back(word);
  return {words};
}

std::string get(const Server& server, const std::string& target, std::string_view headers = "") {
  const http::Reply reply = server.ask("GET " + target, headers);
  EXPECT_EQ(reply.status, 200) << reply.body;
  return reply.body;
}

void post(const Server& server, const std::string& target, const std::string& body) {
  http::Reply reply;
  test::await("a write does not time out",
              [&] { return (reply = server.send("POST " + target, body)).status != 504; });
  EXPECT_EQ(reply.status, 200) << reply.body;
  EXPECT_THAT(reply.body, testing::EndsWith("}\n"));
}

std::string csv_of(const Points& points) {
  std::string text = "time,value\n";
  for (const Point& point : points) text += fmt::format("{},{}\n", point.time, point.value);
  return text;
}

void expect_series(const Server& server, const std::string& path, const Model& model) {
  EXPECT_TRUE(get(server, path + "resolution=raw", "Accept: text/csv\r\n") == csv_of(model.points())) << path;
  for (const Tier& tier : tiers) {
    std::string expected = "time,min,max,avg,count\n";
    for (const Rollup& r : model.rollups(tier.width))
      expected += fmt::format("{},{},{},{},{}\n", r.start, r.min, r.max,
                              r.sum / static_cast<double>(*r.count), *r.count);
    EXPECT_EQ(get(server, fmt::format("{}resolution={}", path, tier.name), "Accept: text/csv\r\n"), expected);
  }
}

TEST(SeriesServer, RealSeriesComeBackExactly) {
  const char* folder = std::getenv("ONEHOP_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) GTEST_SKIP() << "ONEHOP_TEST_DATA is not set";
  const Server server(settings());
  server.ready();
  std::map<std::string, Model> models;
  for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(folder) / "series")) {
    if (file.path().extension() != ".csv") continue;
    const std::string path = "/v1/series/" + file.path().stem().string() + "?";
    post(server, path, node::read_file(file.path()));
    std::ifstream lines(file.path());
    for (std::string line; std::getline(lines, line);) {
      std::tm time{};
      if (const char* rest = strptime(line.c_str(), "%Y-%m-%d %H:%M:%S,", &time))
        models[path][timegm(&time) * 1000] = std::stod(rest);
    }
  }
  ASSERT_FALSE(models.empty());

  for (int round = 0; round < 2; ++round) {
    for (const auto& [path, model] : models) expect_series(server, path, model);
    node::output_of(command({"rollup"}));
    EXPECT_THAT(shared_node().query("SELECT epoch FROM series_served.series_log"), testing::IsEmpty());
    for (auto& [path, model] : models) {
      expect_series(server, path, model);
      const Time middle = std::next(model.begin(), std::ssize(model) / 2)->first;
      const Points late{{model.begin()->first - 1, -7.5}, {middle, 1e9 + round}, {middle + 1, 0.1}};
      post(server, path, csv_of(late));
      model.write(late);
    }
  }
}

TEST(SeriesServer, SelectsListsRefusesAndDeletes) {
  const Server server(settings({"--set=series.max_query_points=500", "--set=series.max_query_series=400"}));
  server.ready();
  std::string many;
  for (int i = 0; i < 600; ++i)
    many += fmt::format(R"(,{{"name":"cpu{}","labels":{{"host":"{}","dc":"{}"}},"points":[[0,1],[5,2]]}})",
                        i / 590, i, i % 2);
  post(server, "/v1/series", fmt::format(R"({{"series":[{}]}})", many.substr(1)));

  EXPECT_EQ(
      get(server, "/v1/series/cpu0?label.dc=1&label.host=7&from=5"),
      R"({"resolution":"raw","series":[{"name":"cpu0","labels":{"dc":"1","host":"7"},"points":[[5,2]]}]})"
      "\n");
  EXPECT_THAT(
      get(server, "/v1/series/cpu0?label.host=7&from=1970-01-01&to=1970-03-01"),
      HasSubstr(
          R"("6h","series":[{"name":"cpu0","labels":{"dc":"1","host":"7"},"points":[{"time":0,"min":1,"max":2,"avg":1.5,"count":2}])"));
  for (const auto& [query, problem] :
       std::map<std::string, std::string>{{"", "query-too-broad"},
                                          {"label.dc=0&resolution=raw", "query-too-broad"},
                                          {"from=now-6x", "bad-time"},
                                          {"from=2&to=1", "bad-range"},
                                          {"resolution=5m", "bad-resolution"}}) {
    EXPECT_EQ(server.ask("GET /v1/series/cpu0?" + query).problem(), problem);
  }
  EXPECT_EQ(server.send("POST /v1/series/half", "1,1\n2,x\n").problem(), "bad-point");
  EXPECT_THAT(get(server, "/v1/series/half"), HasSubstr(R"("series":[])"));
  EXPECT_EQ(server
                .ask("POST /api/v1/write",
                     "Content-Type: application/x-protobuf;proto=io.prometheus.write.v2.Request\r\n")
                .status,
            415);

  const auto listed = [&](int limit) {
    std::vector<std::string> items;
    for (std::string cursor;;) {
      const json::value page = json::parse(get(server, fmt::format("/v1/series?limit={}{}", limit, cursor)));
      for (const json::value& item : page.at("items").as_array()) {
        if (item.at("name").as_string().starts_with("cpu")) items.push_back(serialize(item));
      }
      if (page.at("next").is_null()) return items;
      cursor = "&cursor=" + std::string(page.at("next").as_string());
    }
  };
  EXPECT_THAT(listed(1000), testing::AllOf(testing::SizeIs(600), testing::Eq(listed(37))));
  EXPECT_EQ(server.ask("DELETE /v1/series/cpu0?label.dc=0").problem(), "several-series");
  EXPECT_EQ(server.ask("DELETE /v1/series/cpu0?label.dc=0&all=true").status, 204);
  EXPECT_THAT(listed(100), testing::SizeIs(305));
}

TEST(SeriesServer, RetentionSetsTtlsAndRefusesOlderPoints) {
  const Arguments retention{"--set=series.retention.raw=7d", "--set=series.retention.1h=3d",
                            "--set=series.retention.6h=31d"};
  const Server server(settings(retention));
  server.ready();
  const Time now = absl::ToUnixMillis(absl::Now());
  EXPECT_THAT(server.send("POST /v1/series/kept", csv_of({{now - 8 * day, 1}})).body,
              HasSubstr("older than raw"));
  Points points;
  for (Time i = 0; i < 2000; ++i) points.push_back({window_start(now - 5 * day, day) + i, 1});
  post(server, "/v1/series/kept", csv_of(points));
  test::await("the server has sealed them", [&] {
    return server.metric("series_points_sealed_total") >= 2000 &&
           shared_node().query("SELECT epoch FROM series_served.series_epochs").empty();
  });

  const std::string id = to_hex(SeriesId::of("kept").view());
  const auto days_left = [&](std::string_view column, std::string_view table, std::string_view rest) {
    const auto rows = shared_node().query(fmt::format(
        "SELECT ttl({}) FROM series_served.series_{} WHERE series = 0x{} {}", column, table, id, rest));
    return rows.empty() ? -1.0 : static_cast<double>(number(rows[0])) / 86400;
  };
  EXPECT_NEAR(days_left("data", "segments", ""), 3.5, 0.6);
  EXPECT_EQ(days_left("sum", "rollups", "AND tier = 0"), -1);
  EXPECT_NEAR(days_left("sum", "rollups", "AND tier = 1"), 25.75, 0.6);
  EXPECT_EQ(days_left("sum", "rollups", "AND tier = 2"), 0);
  EXPECT_THAT(get(server, "/v1/series/kept?from=now-6d&to=now"), HasSubstr(R"("resolution":"6h")"));
}

// Prometheus scrapes onehop's own metrics. Then a second one, with empty storage, has only onehop to read
// from.
TEST(SeriesServer, PrometheusAnswersFromOnehopAlone) {
  const Server server(settings());
  server.ready();
  const node::TempDir scratch;
  const std::uint16_t port = node::free_port();
  const auto start = [&](const std::string& name, const std::string& configuration) {
    const std::string base = scratch.path() / name;
    node::write_file(base + ".yml", fmt::format(fmt::runtime(configuration), server.port()));
    return node::Command{
        .argv = {"prometheus", "--config.file=" + base + ".yml", "--storage.tsdb.path=" + base,
                 fmt::format("--web.listen-address=127.0.0.1:{}", port)},
        .log = base + ".log"};
  };
  const auto ask = [&](const std::string& target) {
    http::Reply reply;
    test::await("Prometheus answers", [&] {
      const node::Output output = node::run(
          {{"curl", "-sf", "--noproxy", "*", "-g", fmt::format("http://127.0.0.1:{}{}", port, target)}});
      reply.body = output.text;
      return output.exit.code == 0;
    });
    return reply.body;
  };
  const auto answers = [&](Time end) {
    std::vector<std::string> bodies;
    for (const char* query :
         {"up", "scrape_duration_seconds{job=\"onehop\",absent=\"\"}",
          "{__name__=~\"onehop_series.*\",kind!=\"exemplar\"}",
          "rate(onehop_series_points_written_total[2s])", "{job=\"onehop\",__name__!~\"onehop.*|up\"}"}) {
      bodies.push_back(ask(fmt::format("/api/v1/query_range?query={}&start={}&end={}&step=0.1", query,
                                       end / 1000 - 4, end / 1000)));
      EXPECT_THAT(bodies.back(), HasSubstr(R"("values":[[)")) << query;
    }
    return bodies;
  };

  Time end = 0;
  std::vector<std::string> scraped;
  {
    const node::Process prometheus(start("scraping", R"(
scrape_configs: [{{job_name: onehop, scrape_interval: 250ms, static_configs: [{{targets: ["127.0.0.1:{0}"]}}]}}]
remote_write: [{{url: "http://127.0.0.1:{0}/api/v1/write", queue_config: {{batch_send_deadline: 200ms}}}}])"));
    test::await("samples arrive", [&] {
      return std::ranges::count(get(server, "/v1/series/up?resolution=raw", "Accept: text/csv\r\n"), '\n') >
             16;
    });
    end = absl::ToUnixMillis(absl::Now()) - 1000;
    scraped = answers(end);
    test::await("later samples arrive", [&] {
      return get(server, fmt::format("/v1/series/up?from={}", end + 1000)).ends_with("]]}]}\n");
    });
    prometheus.stop();
  }
  const node::Process prometheus(
      start("reading", R"(remote_read: [{{url: "http://127.0.0.1:{0}/api/v1/read", read_recent: true}}])"));
  EXPECT_EQ(answers(end), scraped);
}

class RhqMigration : public testing::Test {
 protected:
  static constexpr int schedules = 1000;
  static constexpr int failing = 500;
  static constexpr PerTier<const char*> tables{"one_hour_metrics", "six_hour_metrics",
                                               "twenty_four_hour_metrics"};
  static constexpr Time local_offset = hour;

  static int aggregates(int schedule) { return schedule == 0 ? 700 : 2; }  // 700 straddle pages.

  // Each schedule starts with a partial aggregate, and ends with a complete one.
  void fill(std::size_t tier, int schedule) {
    net::Batch batch(cql::BatchType::unlogged);
    for (int i = 0; i <= aggregates(schedule); ++i) {
      for (int type = i == 0 ? 1 : 0; type < 3; ++type) {
        const cql::Timestamp time{
            std::chrono::milliseconds(i * tiers[tier].width + (tier > 0 ? local_offset : 0))};
        batch.add(inserts[tier](schedule, time, type, schedule + i + std::array{2.0, 0.0, 0.5}[type],
                                type * 86'400));
      }
    }
    client.run(std::move(batch).run({.timestamp = net::WriteTime(1'000'000'000s)}));
  }

  void SetUp() override {
    client.connect();
    client.change_schema(
        "CREATE KEYSPACE rhq WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}");
    for (std::size_t tier = 0; tier < tables.size(); ++tier) {
      client.change_schema(
          fmt::format("CREATE TABLE rhq.{} (schedule_id int, time timestamp, type int, value double, "
                      "PRIMARY KEY (schedule_id, time, type)) WITH COMPACT STORAGE",
                      tables[tier]));
      inserts.emplace_back(
          client.session,
          fmt::format("INSERT INTO rhq.{} (schedule_id, time, type, value) VALUES (?, ?, ?, ?) USING TTL ?",
                      tables[tier]));
      for (int schedule = 0; schedule < schedules; ++schedule) fill(tier, schedule);
    }
  }

  static std::int64_t count(std::string_view table) {
    return number(shared_node().query(fmt::format("SELECT count(*) FROM {}", table)).at(0));
  }

  net::Client client{net::options_for(shared_node().access())};
  std::vector<net::Write<std::int32_t, cql::Timestamp, std::int32_t, double, std::int32_t>> inserts;
};

TEST_F(RhqMigration, SurvivesKillsAndAFailingSchedule) {
  // More tombstones than the node will read past.
  for (int type = 3; type < tombstone_limit + 10; ++type)
    shared_node().query(
        fmt::format("DELETE FROM rhq.six_hour_metrics WHERE schedule_id = {} AND time = {} AND type = {}",
                    failing, 9 * day, type));
  const Server server(settings());
  server.ready();
  post(server, "/v1/series/rhq?label.schedule_id=1", csv_of({{hour, 42}}));
  node::output_of(command({"rollup"}));

  const node::TempDir scratch;
  node::Command slowly = command({"migrate", "rhq", "--from-keyspace=rhq", "--rate=1500"});
  slowly.log = scratch.path() / "log";
  for (const int recorded : {300, 1200, 2100}) {
    const node::Process migration(slowly);
    test::await("it has got on",
                [&] { return count("series_served.checkpoints") >= recorded || !migration.running(); });
    EXPECT_EQ(migration.kill().signal, SIGKILL) << node::read_file(slowly.log);
  }
  const node::Command migrate = command({"migrate", "rhq", "--from-keyspace=rhq"});
  const node::Output incomplete = node::run(migrate);
  EXPECT_EQ(incomplete.exit.code, 1);
  EXPECT_THAT(incomplete.text, HasSubstr("retry these:\n  six_hour_metrics, schedule 500: "));
  EXPECT_THAT(
      incomplete.text,
      HasSubstr("one_hour_metrics: 1000 schedules, 2698 aggregates copied and verified, 1000 partial"));
  EXPECT_EQ(count("series_served.checkpoints"), 3 * schedules - 1);

  shared_node().query("ALTER TABLE rhq.six_hour_metrics WITH gc_grace_seconds = 0");
  EXPECT_THAT(node::output_of(migrate), HasSubstr("1 done, 2999 skipped as done before, 0 failed"));
  for (const Tier& tier : tiers) {
    const json::value answer =
        json::parse(get(server, fmt::format("/v1/series/rhq?resolution={}", tier.name)));
    ASSERT_EQ(answer.at("series").as_array().size(), schedules);
    for (const json::value& series : answer.at("series").as_array()) {
      const int schedule = std::stoi(series.at("labels").at("schedule_id").as_string().c_str());
      std::string expected;
      if (schedule == 1)  // The live point wins its window.
        expected = fmt::format(R"(,{{"time":{},"min":42,"max":42,"avg":42,"count":1}})",
                               window_start(hour, tier.width));
      for (int i = schedule == 1 && tier.index == 0 ? 2 : 1; i <= aggregates(schedule); ++i) {
        expected += fmt::format(R"(,{{"time":{},"min":{},"max":{},"avg":{},"count":null}})",
                                i * tier.width + (tier.index > 0 ? local_offset : 0), schedule + i,
                                schedule + i + 2, schedule + i + 0.5);
      }
      ASSERT_EQ(series.at("points"), json::parse("[" + expected.substr(1) + "]"));
    }
  }
  EXPECT_EQ(count("rhq.one_hour_metrics"), 2698 * 3 + 2 * schedules);
  EXPECT_THAT(
      shared_node().query(fmt::format("SELECT ttl(sum) FROM series_served.series_rollups WHERE series = 0x{}",
                                      to_hex(SeriesId::of("rhq\xffschedule_id\xff"
                                                          "2")
                                                 .view()))),
      testing::AllOf(testing::SizeIs(6),
                     testing::Each(testing::ResultOf(
                         number, testing::AllOf(testing::Gt(80'000), testing::Le(86'400))))));
}

}  // namespace
}  // namespace onehop::store::series
