// Every route of the program's own router, held against the OpenAPI document and against each kind of token.
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "app/shared.hpp"
#include "onehop/app/documents.hpp"
#include "onehop/app/operator_routes.hpp"
#include "onehop/app/worker.hpp"

namespace onehop::test {
namespace {

using std::string;
using testing::AnyOf;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

static_assert(!std::is_constructible_v<http::Route, string, string>, "a route must not do without a role");

struct Row {
  string line;  // such as "GET /v1/blobs/{bucket}"
  string role;
  string area;
  std::set<string> query;

  auto operator<=>(const Row&) const = default;
};

void PrintTo(const Row& row, std::ostream* out) {
  *out << fmt::format("{} ?{} for {} of {}", row.line, fmt::join(row.query, "&"), row.role, row.area);
}

// The worker is never started, so it connects to nothing.
std::vector<Row> routes() {
  app::Config config;
  config.cassandra.contact_points = {{shared_node().address(), shared_node().port()}};
  store::Instance instance(config.store);
  const app::Worker worker(config, instance, std::move(http::listen_on("127.0.0.1:0", 1).sockets.front()),
                           app::operator_routes(config, {}));
  std::vector<Row> rows;
  for (const auto& [area, route, handler, segments] : worker.router().entries()) {
    rows.push_back({route.method + ' ' + route.pattern,
                    string(name(route.role)),
                    string(name(area)),
                    {route.query.begin(), route.query.end()}});
  }
  return rows;
}

std::vector<Row> documented_routes() {
  const boost::json::value document = boost::json::parse(app::openapi_document().view());
  const auto add_query = [&document](Row& row, const boost::json::value& owner) {
    if (!owner.as_object().contains("parameters")) return;
    for (const boost::json::value& listed : owner.at("parameters").as_array()) {
      const auto* reference = listed.as_object().if_contains("$ref");
      const auto& parameter = reference ? document.at_pointer(reference->as_string().subview(1)) : listed;
      if (parameter.at("in") == "query") row.query.emplace(parameter.at("name").as_string());
    }
  };
  std::vector<Row> rows;
  for (const auto& path : document.at("paths").as_object()) {
    for (const auto& member : path.value().as_object()) {
      if (member.key() == "parameters") continue;
      const boost::json::value& operation = member.value();
      Row& row = rows.emplace_back(Row{boost::to_upper_copy(string(member.key())) + ' ' + string(path.key()),
                                       string(operation.at("x-role").as_string()),
                                       string(operation.at("tags").at(0).as_string()),
                                       {}});
      add_query(row, path.value());
      add_query(row, operation);
      EXPECT_EQ(operation.as_object().contains("security"), row.role == "anyone") << row.line;
    }
  }
  return rows;
}

TEST(Routes, AreThoseOfTheOpenApiDocument) {
  std::vector<Row> served = routes();
  // These only refuse the empty key, which OpenAPI has no way to name.
  std::erase_if(served, [](const Row& row) { return row.line.ends_with("/keys/"); });
  const std::vector<Row> documented = documented_routes();
  for (const Row& row : served)
    EXPECT_EQ(std::ranges::count(documented, row), 1) << testing::PrintToString(row);
  for (const Row& row : documented)
    EXPECT_EQ(std::ranges::count(served, row), 1) << testing::PrintToString(row);
}

TEST(Routes, AreOpenOrChangeThingsForReadersOnlyIfListedHere) {
  std::vector<string> open;
  std::vector<string> reading;
  for (const Row& row : routes()) {
    if (row.role == "anyone") open.push_back(row.line);
    if (row.role == "read" && !row.line.starts_with("GET ")) reading.push_back(row.line);
    if (row.line.find(" /v1/admin/") != string::npos) EXPECT_EQ(row.role, "admin") << row.line;
  }
  EXPECT_THAT(open, UnorderedElementsAre("GET /healthz", "GET /readyz", "GET /"));
  EXPECT_THAT(reading, UnorderedElementsAre("POST /v1/indexes/{index}/get", "POST /v1/messages/get",
                                            "POST /api/v1/read"));
}

// Each token is its own name behind "secret-".
class Access : public testing::Test {
 protected:
  static Arguments arguments() {
    Arguments all{"--keyspace=access", "--set=log.access=true", "--set=log.level=debug",
                  "--set=cassandra.lease=100ms", "--set=cassandra.clock_bound=50ms"};
    const auto add = [&all](std::string_view token, std::string_view fields) {
      all.push_back(fmt::format("--set=auth.tokens.{}={{sha256 = '{}', {}}}", token,
                                store::Digest::of(fmt::format("secret-{}", token)).hex(), fields));
    };
    for (const char* role : {"read", "write", "admin"}) add(role, fmt::format("role = '{}'", role));
    for (const auto area : http::area_names) add(area, fmt::format("role = 'admin', stores = ['{}']", area));
    for (const char* user : {"ann", "bob"}) add(user, fmt::format("role = 'admin', user = '{}'", user));
    return using_node(shared_node().access(), all);
  }

  static string as(std::string_view token, std::string_view user = "ann") {
    return fmt::format("Authorization: Bearer secret-{}\r\nOnehop-User: {}\r\n", token, user);
  }

  // With "ann" for every parameter.
  static string request_for(string line) {
    for (auto at = line.find('{'); at != string::npos; at = line.find('{'))
      line.replace(at, line.find('}') + 1 - at, "ann");
    return line;
  }

  const Server server{arguments()};
};

TEST_F(Access, EveryRouteAdmitsExactlyTheTokensThatCoverIt) {
  server.ready();
  for (const Row& row : routes()) {
    SCOPED_TRACE(row.line);
    const string line = request_for(row.line);
    const auto expect = [&](const string& headers, bool admitted, int status, std::string_view problem) {
      const http::Reply reply = server.ask(line, headers);
      if (admitted || row.role == "anyone") {
        EXPECT_THAT(reply.status, Not(AnyOf(401, 403, testing::Ge(500)))) << headers << reply.body;
      } else {
        EXPECT_EQ(std::pair(reply.status, reply.problem()), std::pair(status, string(problem))) << headers;
        EXPECT_EQ(reply.headers.contains("WWW-Authenticate"), status == 401);
      }
    };
    expect("Onehop-User: ann\r\n", false, 401, "no-token");
    expect(as("unknown"), false, 401, "bad-token");
    expect(as("read"), row.role == "read", 403, "weak-role");
    expect(as("write"), row.role != "admin", 403, "weak-role");
    expect(as("admin"), true, 0, "");
    for (const auto area : http::area_names) expect(as(area), area == row.area, 403, "wrong-store");
    const bool personal = row.area == "mail" || row.line.find("{user}") != string::npos;
    expect(as("ann"), personal, 403, "wrong-store");
    expect(as("bob"), false, 403, personal ? "wrong-user" : "wrong-store");
    if (line.starts_with("GET ") && row.role != "anyone")
      EXPECT_EQ(server.ask("HEAD" + line.substr(3)).status, 401);
  }
  EXPECT_THAT(server.log() + server.ask("GET /metrics", as("read")).body, Not(HasSubstr("secret")));
}

TEST_F(Access, OnlyTheWholeBearerTokenCountsAndNothingIsToldWithoutIt) {
  for (const char* value : {"bearer secret-read", "Bearer   secret-read"})
    EXPECT_EQ(server.ask("GET /metrics", fmt::format("Authorization: {}\r\n", value)).status, 200) << value;
  for (const string& value :
       std::vector<string>{"Bearer", "secret-read", "Basic secret-read", "Bearer secret-rea",
                           "Bearer secret-read\r\nAuthorization: Bearer secret-admin",
                           "Bearer " + store::Digest::of("secret-read").hex()}) {
    const http::Reply reply = server.ask("GET /metrics", fmt::format("Authorization: {}\r\n", value));
    EXPECT_EQ(reply.status, 401) << value;
    EXPECT_THAT(reply.body, Not(HasSubstr("secret")));
  }
  for (const char* line : {"GET /nowhere", "POST /healthz", "GET /metrics?access_token=secret-read"})
    EXPECT_EQ(server.ask(line).status, 401) << line;
}

TEST_F(Access, AUsersTokenReachesOnlyWhatThatUserMayRead) {
  ASSERT_EQ(server.ready().ask("PUT /v1/mailboxes/private", as("ann")).status, 201);
  const string message = server.ask("POST /v1/mailboxes/private/messages", as("ann")).headers.at("Location");
  EXPECT_EQ(server.ask("GET " + message, as("ann")).status, 200);

  for (const string& line : {"GET " + message, string("GET /v1/mailboxes/ann:private/messages")}) {
    EXPECT_EQ(server.ask(line, as("bob", "bob")).status, 404);
    EXPECT_EQ(server.ask(line, as("bob", "ann")).status, 403);
    EXPECT_EQ(server.ask(line, as("bob", "bob\r\nOnehop-User: ann")).status, 403);
    EXPECT_EQ(server.ask(line, "Authorization: Bearer secret-bob\r\n").problem(), "no-user");
  }
}

}  // namespace
}  // namespace onehop::test
