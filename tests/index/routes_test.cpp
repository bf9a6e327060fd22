// The index routes of the real program.
#include <absl/strings/escaping.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "app/server.hpp"
#include "index/support.hpp"

namespace onehop::store::indexes {
namespace {

namespace json = boost::json;
using std::string;
using testing::HasSubstr;
using Items = std::vector<std::pair<string, string>>;

string escaped(std::string_view bytes) {
  string text;
  for (const char c : bytes) text += c == 'a' ? "a" : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return text;
}

string base64(const string& bytes) {
  return absl::Base64Escape(bytes);
}

string decoded(const json::value& text) {
  string bytes;
  EXPECT_TRUE(absl::Base64Unescape(text.as_string().c_str(), &bytes));
  return bytes;
}

json::object put_op(const string& key, const string& value) {
  return {{"op", "put"}, {"key", base64(key)}, {"value", base64(value)}};
}

json::object delete_op(const string& key) {
  return {{"op", "delete"}, {"key", base64(key)}};
}

class IndexRoutes : public testing::Test {
 protected:
  static test::Arguments arguments() {
    return test::using_node(
        shared_node().access(),
        {"--keyspace=indexes", "--set=cassandra.lease=500ms", "--set=cassandra.clock_bound=100ms",
         "--set=indexes.max_pairs=5000", "--threads=2",
         R"(--set=indexes.rules=[{prefix = "Refuse", table = "refusals"}])"});
  }
  static void SetUpTestSuite() { running.emplace(arguments()).ready(); }
  static void TearDownTestSuite() { running.reset(); }
  void SetUp() override { ASSERT_EQ(ask("PUT", "").status, 201); }

  http::Reply ask(std::string_view method, std::string_view rest, std::string_view body = "") {
    return client.ask(http::head(fmt::format("{} /v1/indexes/{}{}", method, name, rest),
                                 fmt::format("Content-Length: {}\r\n", body.size()))
                          .append(body));
  }
  http::Reply batch(const json::array& ops) {
    return ask("POST", "/batch", serialize(json::object{{"ops", ops}}));
  }

  Items scan(const string& query, std::size_t limit) {
    Items items;
    for (string cursor;;) {
      const json::value page =
          json::parse(ask("GET", fmt::format("/keys?limit={}{}{}", limit, query, cursor)).body);
      EXPECT_LE(page.at("items").as_array().size(), limit);
      for (const auto& item : page.at("items").as_array())
        items.emplace_back(decoded(item.at("key")), decoded(item.at("value")));
      if (page.at("next").is_null()) return items;
      cursor = "&cursor=" + string(page.at("next").as_string());
    }
  }

  static inline std::optional<test::Server> running;
  http::Client client{running->port()};
  string name = testing::UnitTest::GetInstance()->current_test_info()->name();
};

class IndexModel : public IndexRoutes {
 protected:
  string any_bytes(std::size_t shortest) {
    string bytes(shortest + random() % 3, '\0');
    for (char& byte : bytes) byte = "\0\xff/%+a"[random() % 6];
    return bytes;
  }

  void put() {
    const string key = any_bytes(1);
    EXPECT_EQ(ask("PUT", "/keys/" + escaped(key), model[key] = any_bytes(0)).status, 204);
  }

  void erase() {
    const string key = any_bytes(1);
    model.erase(key);
    EXPECT_EQ(ask("DELETE", "/keys/" + escaped(key)).status, 204);
  }

  void get() {
    const string key = any_bytes(1);
    const http::Reply reply = ask("GET", "/keys/" + escaped(key));
    EXPECT_EQ(reply.status, model.contains(key) ? 200 : 404);
    EXPECT_EQ(reply.status == 200 ? reply.body : reply.problem(),
              model.contains(key) ? model[key] : "no-such-key");
  }

  void change_many() {
    json::array ops;
    for (auto left = random() % 12; left > 0; --left) {
      const string key = any_bytes(1);
      model.erase(key);
      ops.push_back(random() % 2 == 0 ? delete_op(key) : put_op(key, model[key] = any_bytes(0)));
    }
    EXPECT_EQ(batch(ops).status, 204);
  }

  void get_many() {
    json::array keys;
    json::array items;
    for (auto left = random() % 12; left > 0; --left) {
      const string key = any_bytes(1);
      keys.emplace_back(base64(key));
      items.push_back(json::object{
          {"key", base64(key)}, {"value", model.contains(key) ? json::value(base64(model[key])) : nullptr}});
    }
    EXPECT_EQ(json::parse(ask("POST", "/get", serialize(json::object{{"keys", keys}})).body).at("items"),
              items);
  }

  void next() {
    Items expected(model.begin(), model.end());
    string query;
    const auto maybe = [&](std::string_view parameter, auto admits) {
      if (random() % 2 == 0) return;
      const string bound = any_bytes(1);
      query += fmt::format("&{}={}", parameter, escaped(bound));
      std::erase_if(expected, [&](const auto& item) { return !admits(item.first, bound); });
    };
    maybe("start", std::greater_equal());
    maybe("after", std::greater());
    maybe("end", std::less());
    maybe("prefix", [](const string& key, const string& prefix) { return key.starts_with(prefix); });
    if (random() % 2 == 0) {
      query += "&reverse=true";
      std::ranges::reverse(expected);
    }
    EXPECT_EQ(scan(query, 1 + random() % (expected.size() + 2)), expected) << query;
  }

  std::mt19937 random{8};
  Model model;
};

TEST_F(IndexModel, AgreesWithAMap) {
  for (int left = test::scaled(3000, 100'000); left > 0 && !HasFailure(); --left) {
    switch (random() % 6) {
      case 0: put(); break;
      case 1: erase(); break;
      case 2: get(); break;
      case 3: change_many(); break;
      case 4: get_many(); break;
      default: next();
    }
  }
  for (std::size_t limit = 1; limit <= model.size() + 1; ++limit) {
    ASSERT_EQ(scan("", limit), Items(model.begin(), model.end())) << limit;
    ASSERT_EQ(scan("&reverse=true", limit), Items(model.rbegin(), model.rend())) << limit;
  }
}

TEST_F(IndexRoutes, RefuseBadInputAndApplyNoneOfIt) {
  const auto refuses = [](const http::Reply& reply, int status, const string& detail) {
    EXPECT_EQ(reply.status, status) << detail;
    EXPECT_THAT(reply.body, HasSubstr(detail));
  };
  const json::object good = put_op("good", "1");
  refuses(batch({good, put_op("", "1")}), 400, "ops[1].key has 0 bytes");
  refuses(batch({good, delete_op(string(1025, 'k'))}), 400,
          "ops[1].key has 1025 bytes, and must have 1 to 1024");
  refuses(batch({good, put_op("k", string(65537, 'v'))}), 413, "ops[1].value has more than 65536");
  for (const char* text : {"a", "YQ", "YQ=", "YQ..", "Y Q=", "YQ==YQ==", "-_-_", "YWJj\n"})
    refuses(batch({good, json::object{{"op", "delete"}, {"key", text}}}), 400,
            "ops[1].key must be standard base64");
  refuses(batch({good, json::object{{"op", "put"}, {"key", "YQ=="}}}), 400, "ops[1] lacks the field 'value'");
  refuses(batch({good, json::object{{"op", "swap"}}}), 400, "ops[1].op must be");
  refuses(batch(json::array(1001, good)), 400, "more than 1000");
  refuses(batch(json::array(65, put_op("k", string(65536, 'v')))), 413, "more than 4194304");
  refuses(ask("POST", "/batch", R"({"ops": [)"), 400, "not JSON");
  refuses(ask("POST", "/get", R"({"keys": ["YQ==", ""]})"), 400, "keys[1] has 0 bytes");
  refuses(ask("PUT", "/keys/", "1"), 400, "1 to 1024");
  refuses(ask("GET", "/keys/" + string(1025, 'k')), 400, "1 to 1024");
  refuses(ask("GET", "/keys?end=" + string(1025, 'k')), 400, "end has more than 1024");
  refuses(ask("GET", "/keys?reverse=yes"), 400, "true or false");
  refuses(ask("PUT", "%00"), 400, "printable ASCII");
  refuses(running->send(fmt::format("PUT /v1/indexes/{}/keys/k", name), string(65537, 'v')), 413, "65536");
  EXPECT_EQ(scan("", 10), Items());
  EXPECT_EQ(json::parse(ask("GET", "").body).at("table"), "indexes.refusals");
}

TEST_F(IndexRoutes, TakeACursorOnlyWhereItCameFrom) {
  batch({put_op("a", "1"), put_op("b", "2")});
  const string cursor(json::parse(ask("GET", "/keys?limit=1").body).at("next").as_string());
  EXPECT_EQ(ask("GET", "/keys?cursor=" + cursor).status, 200);
  for (const string& other :
       {cursor + "&reverse=true", cursor + "AAAA", cursor.substr(1), string("*"), string()})
    EXPECT_EQ(ask("GET", "/keys?cursor=" + other).problem(), "bad-cursor") << other;
  EXPECT_EQ(running->ask("GET /v1/indexes?cursor=" + cursor).problem(), "bad-cursor");

  EXPECT_EQ(ask("PUT", "").status, 200);
  EXPECT_EQ(ask("DELETE", "").status, 204);
  for (const http::Reply& reply :
       {ask("GET", ""), ask("DELETE", ""), ask("GET", "/keys"), ask("GET", "/keys/a"), ask("PUT", "/keys/a"),
        ask("DELETE", "/keys/a"), ask("POST", "/get", R"({"keys": []})"), batch({})}) {
    EXPECT_EQ(reply.problem(), "no-such-index");
  }
  EXPECT_EQ(ask("PUT", "").status, 201);
  EXPECT_EQ(ask("GET", "/keys?cursor=" + cursor).problem(), "bad-cursor");
}

TEST_F(IndexRoutes, ServeTheLargestPairsInBoundedPages) {
  Items expected;
  json::array keys;
  for (int i = 0; i < 100; ++i) {
    const auto& [key, value] = expected.emplace_back(string(1023, '\xff') + static_cast<char>(156 + i),
                                                     test::random_bytes(65536, i));
    ASSERT_EQ(ask("PUT", "/keys/" + escaped(key), value).status, 204);
    keys.emplace_back(base64(key));
  }
  EXPECT_LT(ask("GET", "/keys?limit=1000").body.size(), 6 << 20);
  EXPECT_TRUE(scan("", 1000) == expected);
  const json::value all = json::parse(ask("POST", "/get", serialize(json::object{{"keys", keys}})).body);
  EXPECT_TRUE(decoded(all.at("items").at(99).at("value")) == expected.back().second);
}

TEST_F(IndexRoutes, LetAFullIndexReadAndDelete) {
  const auto five_hundred = [&](int first, bool put) {
    json::array ops;
    for (int i = first; i < first + 500; ++i)
      ops.push_back(put ? put_op(key_of(i), "v") : delete_op(key_of(i)));
    return batch(ops).status;
  };
  for (int first = 0; first < 4500; first += 500) ASSERT_EQ(five_hundred(first, true), 204);
  test::await("the log warns", [&] {
    five_hundred(0, true);
    return running->log().find(name + "\" is at 90% of its limit") != string::npos;
  });
  EXPECT_EQ(running->metric("index_fill_percent"), 90);
  test::await("the index is full", [&] { return five_hundred(4500, true) == 409; });

  EXPECT_EQ(ask("PUT", "/keys/more").problem(), "index-full");
  EXPECT_EQ(running->metric("index_full_refusals_total"), 2);
  EXPECT_EQ(scan("", 1000).size(), 5000);
  for (int first = 0; first < 2000; first += 500) EXPECT_EQ(five_hundred(first, false), 204);
  test::await("it takes puts again", [&] { return ask("PUT", "/keys/more").status == 204; });
  test::await("the deletes are cleared", [&] { return running->metric("index_cleared_total") >= 2000; });
  EXPECT_EQ(scan("", 1000).size(), 3001);
}

}  // namespace
}  // namespace onehop::store::indexes
