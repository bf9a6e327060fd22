// Typed statements against a real node, with password, client certificate and LZ4 together.
#include <random>

#include "net/support.hpp"
#include "onehop/proto_v4/big_numbers.hpp"

namespace {

struct Place {
  std::string city;
  std::optional<std::int32_t> floor;
  bool operator==(const Place&) const = default;
};

enum class Colour : std::int32_t { teal = 0x008080 };

}  // namespace

template <>
struct onehop::cql::Codec<Place> : RecordCodec<Place> {};

template <>
struct onehop::cql::Codec<Colour> {
  static bool accepts(const DataType& type) { return type.id == TypeId::int32; }
  static void encode(Writer& out, Colour colour) { out.number(colour); }
  static Colour decode(std::string_view bytes) { return Colour{Codec<std::int32_t>::decode(bytes)}; }
};

namespace onehop::net {
namespace {

using cql::Consistency;
using std::string;
using testing::ElementsAre;
using testing::HasSubstr;
using Number = std::tuple<int>;
using Text = std::tuple<std::optional<string>>;

class Statements : public testing::Test, public Client {
 protected:
  Statements() : Client(options()) {
    connect();
    change_schema(
        "CREATE KEYSPACE IF NOT EXISTS t WITH replication = {'class': 'NetworkTopologyStrategy', 'dc1': 1}");
    change_schema("CREATE TABLE IF NOT EXISTS t.notes (k text, c int, v text, PRIMARY KEY (k, c))");
  }

  static SessionOptions options() {
    SessionOptions options = options_for(secure_node().access());
    options.connection.lz4 = true;
    return options;
  }

  std::optional<string> note(int column) { return std::get<0>(run(select(key, column).first()).value()); }

  const string key = testing::UnitTest::GetInstance()->current_test_info()->name();
  Write<string, int, string> insert{session, "INSERT INTO t.notes (k, c, v) VALUES (?, ?, ?)",
                                    Idempotent::yes};
  Query<Text(string, int)> select{session, "SELECT v FROM t.notes WHERE k = ? AND c = ?"};
};

TEST_F(Statements, ReadWhatTheyWrote) {
  EXPECT_EQ(run(select(key, 1).first()), std::nullopt);
  const string large(3 << 20, 'x');
  run(insert(key, 1, large).run());
  EXPECT_TRUE(note(1) == large);
  EXPECT_EQ(session.trouble(), "");
  EXPECT_EQ(run(session.measure_clock_skew()), 0s);
}

struct Everything {
  string ascii, text;
  Bytes blob;
  bool boolean;
  std::int8_t tinyint;
  std::int16_t smallint;
  std::int32_t int32;
  std::int64_t bigint;
  float float32;
  double float64;
  cql::Varint varint;
  cql::Decimal decimal;
  cql::Timestamp timestamp;
  cql::Date date;
  cql::TimeOfDay time;
  cql::Period duration;
  cql::Uuid uuid, timeuuid;
  cql::Inet ipv4, ipv6;
  std::vector<int> list;
  std::set<string> set;
  std::map<string, std::vector<int>> map;
  std::tuple<int, std::optional<string>> tuple;
  Place place;
  Colour colour;

  bool operator==(const Everything&) const = default;
};

template <class... Field>
Write<Field...> write_of(std::tuple<Field&...> /*fields*/, Session& session, const string& text) {
  return {session, text};
}

// Cassandra parses the literals, so an encoder and a decoder that err alike do not pass.
TEST_F(Statements, AgreeWithCassandraOnEveryType) {
  change_schema("CREATE TYPE t.place (city text, floor int)");
  change_schema(R"(CREATE TABLE t.everything (id int PRIMARY KEY, a ascii, b text, c blob, d boolean,
      e tinyint, f smallint, g int, h bigint, i float, j double, k varint, l decimal, m timestamp, n date,
      o time, p duration, q uuid, r timeuuid, s inet, t inet, u list<int>, v set<text>,
      w map<text, frozen<list<int>>>, x tuple<int, text>, y frozen<place>, z int))");
  const string columns = "a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z";
  secure_node().query("INSERT INTO t.everything (id, " + columns + R"() VALUES (1, '', 'kremówki', 0x00ff,
      true, -128, -300, -70000, -5000000000, 1.5, -2.25, 18446744073709551615, -1.29, '1969-12-31 23:59:59Z',
      '1969-07-20', '01:00:00.000000001', -1mo2d3ns, 01020304-0506-0708-090a-0b0c0d0e0f10,
      00000000-0000-1000-8000-000000000001, '192.0.2.1', '2001:db8::1', [3, 1, 3], {'b', 'a'}, {'k': [1, 2]},
      (7, null), {city: 'Oslo'}, 32896))");
  Everything sample{"",
                    "kremówki",
                    Bytes(string("\0\xff", 2)),
                    true,
                    -128,
                    -300,
                    -70000,
                    -5000000000,
                    1.5F,
                    -2.25,
                    cql::Varint(UINT64_MAX),
                    {-129, 2},
                    cql::Timestamp(-1s),
                    cql::Date(1969y / 7 / 20),
                    1h + 1ns,
                    {-1, -2, -3ns},
                    {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
                    {{0, 0, 0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0, 0, 0, 0, 1}},
                    {"192.0.2.1"},
                    {"2001:db8::1"},
                    {3, 1, 3},
                    {"a", "b"},
                    {{"k", {1, 2}}},
                    {7, std::nullopt},
                    {"Oslo", std::nullopt},
                    Colour::teal};
  const auto fields = cql::fields_of(sample);
  string markers;
  for (std::size_t i = 0; i < std::tuple_size_v<decltype(fields)>; ++i) markers += ", ?";
  const auto write =
      write_of(fields, session, "INSERT INTO t.everything (id, " + columns + ") VALUES (2" + markers + ")");
  run(std::apply(write, fields).run());

  const Query<Everything(int)> read{session, "SELECT " + columns + " FROM t.everything WHERE id = ?"};
  EXPECT_TRUE(run(read(1).first()) == sample);
  EXPECT_TRUE(run(read(2).first()) == sample);

  change_schema("ALTER TYPE t.place ADD door int");
  EXPECT_TRUE(run(read(2).first()) == sample);
}

TEST_F(Statements, TellUnsetFromNull) {
  const string text = "UPDATE t.notes SET v = ? WHERE k = ? AND c = 1";
  run(insert(key, 1, "kept").run());
  run(Write<std::optional<string>, string>(session, text)(std::nullopt, key).run());
  EXPECT_EQ(note(1), "kept");
  run(Write<cql::Nullable<string>, string>(session, text)(std::nullopt, key).run());
  EXPECT_EQ(note(1), std::nullopt);
}

TEST_F(Statements, NameWhatIsWrongWithThem) {
  const auto mismatch = [](const char* text) {
    return testing::ThrowsMessage<cql::TypeMismatch>(HasSubstr(text));
  };
  const auto running = [this](const char* text) {
    return [this, text] { run(Query<Number(string)>(session, text)(key).first()); };
  };
  EXPECT_THAT(running("SELECT v FROM t.notes WHERE k = ?"),
              mismatch("for v does not suit text, in: SELECT v"));
  EXPECT_THAT(running("SELECT c FROM t.notes WHERE k = 'a' AND c = ?"), mismatch("for c does not suit int"));
  EXPECT_THAT(running("SELECT c, v FROM t.notes WHERE k = ?"), mismatch("1 C++ types were given for 2"));
  EXPECT_THAT(running("SELEKT"), fails_as(Failure::rejected, "SELEKT"));
  EXPECT_THAT(running("SELECT c FROM t.absent WHERE k = ?"), fails_as(Failure::rejected, "absent"));
  EXPECT_THAT([&] { run(select(key, 1).first({.consistency = Consistency::two})); },
              fails_as(Failure::unavailable, "TWO"));
  EXPECT_THROW(run(insert(key, 1, string(cql::max_request_size, 'x')).run()), cql::TooLarge);
  EXPECT_EQ(session.node_statuses("t").at(0).connections_opened, 1U);
}

TEST_F(Statements, WalkPagesToAnEmptyLastOne) {
  run_many(6, [&](int column) { return insert(key, column, "").run(); });
  const Query<Number(string)> columns{session, "SELECT c FROM t.notes WHERE k = ?"};
  auto pager = columns(key).pages(3);
  std::vector<std::vector<int>> pages;
  while (const auto page = run(pager.next())) {
    pages.emplace_back();
    for (const auto& [column] : *page) pages.back().push_back(column);
  }
  EXPECT_THAT(pages, ElementsAre(ElementsAre(0, 1, 2), ElementsAre(3, 4, 5), ElementsAre()));
}

TEST_F(Statements, WriteInBatches) {
  for (int column = 0; const auto type : {cql::BatchType::logged, cql::BatchType::unlogged}) {
    Batch batch(type);
    batch.add(insert(key, ++column, "here"));
    batch.add(insert(key + " too", column, "there"));
    EXPECT_TRUE(run(std::move(batch).run()));
    EXPECT_EQ(note(column), "here");
    EXPECT_EQ(run(select(key + " too", column).first()), Text("there"));
  }

  change_schema("CREATE TABLE t.counts (k text PRIMARY KEY, n counter)");
  const Write<std::int64_t> add{session, "UPDATE t.counts SET n = n + ? WHERE k = 'a'"};
  Batch batch(cql::BatchType::counter);
  for (const int step : {2, 3}) batch.add(add(step));
  run(std::move(batch).run());
  EXPECT_THAT(secure_node().query("SELECT CAST(n AS text) FROM t.counts"), ElementsAre("5"));
}

TEST_F(Statements, WriteOnConditions) {
  const ConditionalWrite<string, int, string> claim{
      session, "INSERT INTO t.notes (k, c, v) VALUES (?, ?, ?) IF NOT EXISTS"};
  EXPECT_TRUE(run(claim(key, 1, "first").applied()));
  EXPECT_FALSE(run(claim(key, 1, "second").applied({.serial = Consistency::serial})));
  EXPECT_EQ(run(select(key, 1).first({.consistency = Consistency::local_serial})), Text("first"));
  EXPECT_THAT([&] { run(claim(key, 1, "").applied({.serial = Consistency::one})); },
              testing::Throws<Error>());

  const auto claim_with_note = [&](int column) {
    Batch batch(cql::BatchType::logged);
    batch.add(claim(key, column, "claimed"));
    batch.add(insert(key, 9, "by " + std::to_string(column)));
    return run(std::move(batch).run());
  };
  EXPECT_TRUE(claim_with_note(2));
  EXPECT_FALSE(claim_with_note(1));
  EXPECT_EQ(note(9), "by 2");
}

TEST_F(Statements, RefuseToMisreadAChangedTable) {
  change_schema("CREATE TABLE t.changing (k int PRIMARY KEY, v int)");
  const Query<std::tuple<int, int>()> all{session, "SELECT * FROM t.changing"};
  const Query<Number()> named{session, "SELECT v FROM t.changing"};
  secure_node().query("INSERT INTO t.changing (k, v) VALUES (1, 2)");
  EXPECT_EQ(run(all().first()), std::tuple(1, 2));
  EXPECT_EQ(run(named().first()), Number(2));

  change_schema("ALTER TABLE t.changing ADD a int");
  EXPECT_THROW(run(all().first()), cql::TypeMismatch);
  EXPECT_EQ(run(named().first()), Number(2));

  change_schema("DROP TABLE t.changing");
  change_schema("CREATE TABLE t.changing (k int PRIMARY KEY, v float)");
  secure_node().query("INSERT INTO t.changing (k, v) VALUES (1, 2.5)");
  EXPECT_THROW(run(named().first()), cql::TypeMismatch);
  EXPECT_THROW(run(named().first()), cql::TypeMismatch) << "the node now knows the statement again";
}

TEST_F(Statements, ComputeTheTokensThatCassandraDoes) {
  change_schema("CREATE TABLE t.simple (a blob PRIMARY KEY, b blob)");
  change_schema("CREATE TABLE t.composite (a blob, b blob, PRIMARY KEY ((b, a)))");
  std::mt19937 random(1);
  const auto noise = [&](std::size_t size) {
    string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    return bytes;
  };

  constexpr std::size_t count = 10'000;
  for (const auto& [table, partition_key, markers] :
       {std::tuple("t.simple", "a", std::vector<std::uint16_t>{0}),
        std::tuple("t.composite", "b, a", std::vector<std::uint16_t>{1, 0})}) {
    const Write<string, string> add{session, fmt::format("INSERT INTO {} (a, b) VALUES (?, ?)", table)};
    std::set<string> keys;
    while (keys.size() < count) keys.insert(noise(1 + random() % 70));
    for (auto next = keys.begin(); next != keys.end();) {
      Batch batch(cql::BatchType::unlogged);
      while (batch.size() < 100) batch.add(add(*next++, noise(random() % 20)));
      run(std::move(batch).run());
    }

    const Query<std::tuple<string, string, Token>()> scan{
        session, fmt::format("SELECT a, b, token({}) FROM {}", partition_key, table)};
    std::size_t agreeing = 0;
    for (const auto& [a, b, token] : run(scan().rows())) {
      agreeing += token_of(cql::Values::of(a, b), markers) == token ? 1 : 0;
    }
    EXPECT_EQ(agreeing, count) << table;
  }
}

TEST_F(Statements, AreLoggedWithoutValuesUnlessAsked) {
  using Level = StatementLogSwitch::Level;
  StatementLogSwitch& setting = *session.options().statement_log;
  CapturedLog log;
  const auto load_while_switching_to = [&](Level level) {
    run_many(300, [&](int i) {
      if (i == 150) setting.level = level;
      return i % 2 == 0 ? insert("secret key", i, "secret value").run()
                        : ignoring_result(select("secret key", i).first());
    });
  };
  const auto no_value = testing::Not(testing::AnyOf(HasSubstr("secret"), HasSubstr(to_hex("secret"))));

  load_while_switching_to(Level::statements);
  EXPECT_THAT(log.take(), testing::AllOf(no_value, HasSubstr("VALUES (?, ?, ?) | LOCAL_QUORUM | " +
                                                             secure_node().address())));
  load_while_switching_to(Level::trace);
  until([&] {
    load_while_switching_to(Level::trace);
    return log.has("Executing single-partition query") && log.has("Appending to commitlog");
  });
  load_while_switching_to(Level::off);
  EXPECT_THAT(log.take(), no_value);
  load_while_switching_to(Level::off);
  EXPECT_FALSE(log.has("statement:"));

  setting.values = true;
  load_while_switching_to(Level::statements);
  EXPECT_TRUE(log.has(R"([k="secret key", c=298, v="secret value"])"));
}

}  // namespace
}  // namespace onehop::net
