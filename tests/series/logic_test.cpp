#include <random>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <snappy.h>

#include "onehop/http/problem.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/http/routes/series/output.hpp"
#include "onehop/http/routes/series/prometheus.hpp"
#include "onehop/store/series/block.hpp"
#include "series/model.hpp"

namespace onehop::store::series {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto says(const std::string& text) {
  return testing::ThrowsMessage<std::exception>(HasSubstr(text));
}

Points points_in(const Batch& batch, std::size_t series = 0) {
  ChangesBySeries changes;
  for (const std::string& row : batch.entries()[batch.id(series).shard()].rows)
    sort_entries(row, Take::all_series, changes);
  return replay(changes.at(batch.id(series))).points;
}

TEST(Block, KeepsEveryBit) {
  std::mt19937_64 random(1);
  const std::vector<std::function<double()>> sources{
      [&] { return std::bit_cast<double>(random()); },
      [&] { return static_cast<double>(random() % 100'000) * 0.001; },
      [&] { return static_cast<double>(static_cast<std::int64_t>(random())); },
      [&] {
        return std::array{
            0.0, -0.0, stale_marker, HUGE_VAL, -HUGE_VAL, 5e-324, 0x1p62, -0x1p63}[random() % 8];
      },
      [] { return 0.25; }};
  for (int round = 0; round < 300; ++round) {
    Points points(round % 3 == 0 ? 1 + random() % 60
                  : round == 1   ? largest_block
                                 : 1 + random() % largest_block);
    for (Point& point : points) {
      point = {static_cast<Time>(round % 2 == 0 ? random() : random() % 9 * 15'000),
               sources[(random() % 50 == 0 ? random() : round) % sources.size()]()};
    }
    std::string block;
    encode_block(points, block);
    Points decoded;
    decode_block(block, decoded);
    ASSERT_EQ(decoded, points) << round;
    EXPECT_THROW(decode_block(block.substr(0, random() % block.size()), decoded), cql::Malformed);
  }
}

TEST(Block, SpendsLittleMoreThanTheDigitsHold) {
  std::mt19937_64 random(1);
  Points points;
  for (Time i = 0; i < 2048; ++i)
    points.push_back({i * 15'000, static_cast<double>(40'000 + random() % 100) / 1000});
  std::string block;
  encode_block(points, block);
  EXPECT_LT(block.size(), points.size());
}

TEST(Rollups, AreNotAveragesOfAverages) {
  Points points;
  for (Time minute = 0; minute < 60; ++minute) points.push_back({minute * 60'000, 0});
  points.insert(points.end(), {{hour, 100}, {hour + 1, stale_marker}});
  EXPECT_EQ(Rollup::of(roll_up(points)[1].at(0)).average(), 100.0 / 61);
  EXPECT_EQ(roll_up(Points{{-3, 1e100}, {-2, 1}, {-1, -1e100}})[2].at(0).total(), 1);

  const Aggregate odd = roll_up(Points{{0, NAN}, {1, 2}, {2, HUGE_VAL}})[0].at(0);
  EXPECT_EQ(std::tuple(odd.min, odd.max, odd.count), std::tuple(2, HUGE_VAL, 3));
  EXPECT_TRUE(std::isnan(odd.total()));
}

TEST(Json, TakesPointsAndGivesThemBack) {
  Batch batch(all_time);
  http::parse_json_points(R"({"series": [{"points": [[2, 1], [-1, -0], [2, 0.1], [3, "-Inf"], [4, 1e-7]],
                                          "labels": {"b": "é\"", "a": "1", "c": ""}, "name": "n"}]})",
                          batch);
  const Answer answer{{}, {{std::string(batch.key(0)), points_in(batch)}}};
  EXPECT_EQ(http::answer_as_json(answer),
            R"({"resolution":"raw","series":[{"name":"n","labels":{"a":"1","b":"é\""},)"
            R"("points":[[-1,-0.0],[2,0.1],[3,"-Inf"],[4,1e-07]]}]})"
            "\n");
  EXPECT_EQ(http::parse_csv_points(http::answer_as_csv(answer), "UTC", batch), points_in(batch));
}

TEST(Json, NamesThePlaceOfAFault) {
  const auto in_second = [](std::string_view rest) {
    return fmt::format(R"({{"series": [{{"name": "a", "points": []}}, {{"name": "b", {}}}]}})", rest);
  };
  for (const auto& [body, fault] : std::vector<std::pair<std::string, std::string>>{
           {in_second(R"("points": [[1, 1], [1.5, 1]])"),
            "series[1].points[1] needs whole epoch milliseconds"},
           {in_second(R"("points": [[1, null]])"), "series[1].points[0] needs as its value"},
           {in_second(R"("points": [[1, 1e999]])"), "series[1].points[0] needs as its value"},
           {in_second(R"("points": [[1, 1, 1]])"), "must be [time, value]"},
           {in_second(R"("points": [[1700000000000000, 1]])"), "not in milliseconds"},
           {in_second(R"("points": [[1, 1] [2, 2]])"), "is not JSON"},
           {in_second(R"("points": [], "labels": {"a": "1", "a": "2"})"),
            "series[1]: the label 'a' is given twice"},
           {in_second(R"("pionts": [])"), "unknown field 'pionts'"},
           {R"({"series": []} {"series": []})", "the body"},
           {"", "is not JSON"}}) {
    Batch batch(all_time);
    EXPECT_THAT([&] { http::parse_json_points(body, batch); }, says(fault)) << body;
  }
}

TEST(Csv, ReadsWhatSpreadsheetsSave) {
  const Batch batch(all_time);
  for (const std::string_view body :
       {"1404172800000,1.5\n1404174600000,-2",
        "timestamp,value\n2014-07-01 00:00:00,1.5\n2014-07-01 00:30:00,-2\n",
        "\xef\xbb\xbfRides;;\r\n;;\r\nZeit;Wert;\r\n2014/07/01;1,5;\r\n\r\n2014/07/01 00:30;-2;\r\n",
        "\"2014-07-01T02:00:00+02:00\"\t\"15e-1\"\r2014-07-01T00:30:00.000Z\t -2 \r"}) {
    EXPECT_THAT(http::parse_csv_points(body, "UTC", batch),
                ElementsAre(Point{1404172800000, 1.5}, Point{1404174600000, -2}))
        << body;
  }
  EXPECT_THAT(http::parse_csv_points("2014-07-01 02:00,1", "Europe/Berlin", batch),
              ElementsAre(Point{1404172800000, 1}));
  EXPECT_THAT(http::parse_csv_points("1;10.844\n2;0.125", "UTC", batch),
              ElementsAre(Point{1, 10.844}, Point{2, 0.125}));
}

TEST(Csv, TakesTheColumnsThatAHeaderNames) {
  const Batch batch(all_time);
  for (const std::string_view body :
       {"value,time\n1.5,7\n-2,8", ",timestamp,value\n0,7,1.5\n1,8,-2",
        "time,value,note\n7,1.5,\"a, b\"\n8,-2", ",time,value\n,7,1.5,\n,8,-2,,",
        "Rides\n\"City\";\"Value\";\"Date\"\n;kW;\nBonn;1,5;7\n;;\n;-2;8\n"}) {
    EXPECT_THAT(http::parse_csv_points(body, "UTC", batch), ElementsAre(Point{7, 1.5}, Point{8, -2})) << body;
  }
  EXPECT_THAT(http::parse_csv_points("time,value,note\n1,5,\n1,6,", "UTC", batch),
              ElementsAre(Point{1, 5}, Point{1, 6}));
}

TEST(Csv, GuessesNothing) {
  const Batch batch({0, all_time.to});
  for (const auto& [body, fault] : std::map<std::string, std::string>{
           {"time,value\n01/02/2024,1", "line 2: the time '01/02/2024' is neither"},
           {"1,1\n\n1700000000.5,1", "line 3: the time"},
           {"yesterday,1", "line 1: the time"},
           {"2024-02-30,1", "line 1: the time"},
           {"1,\"1,234\"", "the value '1,234' is not a number"},
           {"1,1,234", "has 3 cells"},
           {"time,value\n1,1,234", "has 3 cells"},
           {"time,value,note\n1,1,234,", "line 2: it has 4 cells, and the header 3"},
           {"note,time,value\na,1", "line 2: it has 2 cells, and the header 3"},
           {"date,time,value\n2024-01-01,12:00,1", "one 'time' and one 'value'"},
           {"time,host,value\n1,a,1\n1,b,2", "line 3: an earlier line has its time"},
           {",time,value\na,1,1\nb,1,2", "line 3: an earlier line has its time"},
           {"time,value,series,labels\n1,1,1,{}\n2,1,2,{}", "has 4 cells"},
           {"1;1,5\n2;1.234", "another decimal mark"},
           {"1;980\n2;10.844", "line 2: the point in its value may group thousands"},
           {"1,1\ntotal,", "line 2"},
           {"-1,1", "older than raw points are kept"},
           {"2024-10-27 02:30,1", "occurs twice"},
           {"2024-03-31 02:30,1", "does not exist"}}) {
    EXPECT_THAT([&] { http::parse_csv_points(body, "Europe/Berlin", batch); }, says(fault)) << body;
  }
  for (const char* zone : {"localtime", "Mars/Olympus", "Europe/../UTC", ""})
    EXPECT_THAT([&] { http::parse_csv_points("", zone, batch); }, says("is not a time zone"));
}

void add_series(std::string& request, const std::vector<std::pair<std::string, std::string>>& labels,
                const Points& points, int extra_field = 9) {
  protozero::pbf_writer outer(request);
  protozero::pbf_writer series(outer, 1);
  for (const auto& [name, value] : labels) {
    protozero::pbf_writer label(series, 1);
    label.add_string(1, name);
    label.add_string(2, value);
  }
  for (const Point& point : points) {
    std::string sample;
    if (point.bits() != 0) protozero::pbf_writer(sample).add_double(1, point.value);
    if (point.time != 0) protozero::pbf_writer(sample).add_int64(2, point.time);
    series.add_message(2, sample);
  }
  series.add_message(extra_field, std::string());
}

std::string compressed(const std::string& plain) {
  std::string body;
  snappy::Compress(plain.data(), plain.size(), &body);
  return body;
}

TEST(RemoteWrite, KeepsTheValidSeriesAndCountsTheRest) {
  std::string request;
  add_series(request, {{"z", "1"}, {"__name__", "up"}, {"a", "2"}},
             {{0, 0}, {5, stale_marker}, {1L << 60, 1}}, 3);
  add_series(request, {{"job", "nameless"}}, {{1, 1}});
  add_series(request, {{"__name__", "bad"}, {"a", "\xff"}}, {{1, 1}});
  add_series(request, {{"__name__", "native"}}, {}, 4);
  protozero::pbf_writer(request).add_string(3, "metadata");

  Batch batch(all_time);
  const http::prometheus::Dropped dropped = http::prometheus::parse_write(compressed(request), batch);
  EXPECT_EQ(std::tuple(dropped.exemplars, dropped.histograms, dropped.invalid_samples), std::tuple(1, 1, 3));
  ASSERT_EQ(batch.series(), 1);
  EXPECT_THAT(labels_of(batch.key(0)), ElementsAre(Label{"a", "2"}, Label{"z", "1"}));
  EXPECT_THAT(points_in(batch), ElementsAre(Point{0, 0}, Point{5, stale_marker}));

  EXPECT_THAT([&] { http::prometheus::parse_write(request, batch); }, says("Snappy"));
  EXPECT_THAT([&] { http::prometheus::parse_write(compressed(request.substr(0, 20)), batch); },
              says("WriteRequest"));
}

TEST(RemoteRead, GivesEachQueryItsResult) {
  const std::string body = http::prometheus::read_response(std::vector<Answer>{{}, {{}, {{"up", {{1, 1}}}}}});
  std::string plain;
  ASSERT_TRUE(snappy::Uncompress(body.data(), body.size(), &plain));
  std::vector<bool> empty;
  for (protozero::pbf_reader response(plain); response.next(1);) empty.push_back(response.get_view().empty());
  EXPECT_THAT(empty, ElementsAre(true, false));
}

}  // namespace
}  // namespace onehop::store::series
