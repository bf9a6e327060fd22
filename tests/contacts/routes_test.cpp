// The real program: its routes, and what its commands tell an operator.
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "contacts/support.hpp"

namespace onehop::store::contacts {
namespace {

using testing::AllOf;
using testing::ElementsAre;

class ContactRoutes : public ContactsTest {
 protected:
  void serve() { server.emplace(settings).ready(); }

  http::Reply ask(const string& line, const string& body = "", const string& headers = "") const {
    return http::Client(server->port())
        .ask(http::head(line, fmt::format("{}Content-Length: {}\r\n", headers, body.size())) + body);
  }
  json::object ok(const string& line, const string& body = "", int status = 200) const {
    const http::Reply reply = ask(line, body);
    EXPECT_EQ(reply.status, status) << line << ": " << reply.body;
    EXPECT_THAT(reply.body, testing::EndsWith("}\n")) << line;
    return json::parse(reply.body).as_object();
  }
  std::vector<string> find(const string& user, const string& filter, const string& text) const {
    std::vector<string> ids;
    const json::object page = ok(fmt::format("GET /v1/users/{}/contacts?{}={}", user, filter,
                                             boost::urls::encode(text, boost::urls::unreserved_chars)));
    for (const json::value& item : page.at("items").as_array()) ids.emplace_back(item.at("id").as_string());
    return ids;
  }

  void expect_the_documented_replies(const string& user) const {
    const string book = "/v1/users/" + user + "/contacts";
    const string since(ok("GET /v1/users/" + user + "/changes").at("since").as_string());
    json::object sent = json::parse(R"({"first_name": "Zoë \"\\'{", "middle_name": "", "last_name": "O'Hara",
        "birthday": "2000-02-29", "address": "1\nRue", "gender": "f", "avatar": "/v1/blobs/a/b", "linked_user": "bo",
        "phones": ["06 12 34 56 78", "", "NULL", "a,\"b\\"], "emails": ["Z@x.fr"], "profiles": ["work"]})")
                            .as_object();
    sent["address"] = string(15'000, 'a');
    http::Reply created = ask("POST " + book, json::serialize(sent));
    ASSERT_EQ(created.status, 201) << created.body;
    const string path = created.headers["Location"];
    const json::value told = json::parse(created.body);
    sent["id"] = told.at("id");
    sent["modified"] = told.at("modified");
    EXPECT_EQ(ok("GET " + path), sent);

    const string tag = created.headers["ETag"] + "\r\n";
    EXPECT_EQ(ask("GET " + path, "", "If-None-Match: " + tag).status, 304);
    EXPECT_EQ(ask("PATCH " + path, "{}").headers["ETag"], created.headers["ETag"]);
    const http::Reply patched =
        ask("PATCH " + path, R"({"address": null, "emails": []})", "If-Match: " + tag);
    sent.erase("address");
    sent.erase("emails");
    sent["modified"] = json::parse(patched.body).at("modified");
    EXPECT_EQ(ok("GET " + path), sent);
    EXPECT_EQ(ask("PATCH " + path, "{}", "If-Match: " + tag).status, 412);
    EXPECT_EQ(ask("DELETE " + path, "", "If-Match: " + tag).status, 412);

    ok("PUT /v1/users/" + user, R"({"region": "fr"})", 201);
    EXPECT_LE(ask("PUT /v1/users/bo", R"({"phones": ["+33612345678"]})").status, 201);
    EXPECT_EQ(ok("GET /v1/users/" + user), (json::object{{"user", user}, {"region", "FR"}}));
    EXPECT_EQ(ok("GET /v1/users/" + user + "/matches").at("items").at(0),
              (json::value{{"contact", sent}, {"user", "bo"}}));

    EXPECT_EQ(ask("DELETE " + path).status, 204);
    EXPECT_EQ(ask("DELETE " + path).status, 204);
    EXPECT_EQ(ask("GET " + path).problem(), "no-such-contact");
    EXPECT_EQ(ask("PATCH " + path, "{}").problem(), "no-such-contact");
    EXPECT_EQ(ok("GET /v1/users/" + user + "/changes?since=" + since).at("items").at(0),
              (json::value{{"id", sent["id"]}, {"deleted", true}}));

    const json::object imported = ok("POST " + book, R"([{"first_name": "B"}, {"first_name": "A"}])", 201);
    EXPECT_EQ(ok("GET " + book).at("items"), imported.at("items"));
    EXPECT_EQ(ask("DELETE /v1/users/" + user).status, 204);
    EXPECT_EQ(ask("GET /v1/users/" + user).problem(), "no-such-user");
    EXPECT_TRUE(find(user, "name", "").empty());
  }

  std::optional<test::Server> server;
};

TEST_F(ContactRoutes, AnswerAlikeInEveryPhase) {
  use_sql(usual_table);
  serve();
  expect_the_documented_replies("in-sql");
  migrate({"phase", "dual"});
  expect_the_documented_replies("in-dual");
  migrate({"backfill"});
  migrate({"verify"});
  migrate({"phase", "read-cassandra"});
  expect_the_documented_replies("in-read");
  migrate({"phase", "cassandra", "--yes"});
  sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  expect_the_documented_replies("in-cassandra");
}

TEST_F(ContactRoutes, TakeAFileWithAByteOrderMark) {
  serve();
  EXPECT_EQ(ok("POST /v1/users/ana/contacts", "\xef\xbb\xbf{\"gender\": \"f\"}", 201).at("gender"), "f");
}

TEST_F(ContactRoutes, RefuseBadInputByNameAndStoreNothing) {
  serve();
  const string too_long = json::serialize(json::value{{"gender", "f"}, {"address", string(17'000, 'a')}});
  for (const auto& [body, named] : std::map<string, string>{{R"({"first_name": 7})", "first_name"},
                                                            {R"({"nickname": "x"})", "nickname"},
                                                            {R"({"id": "7"})", "id"},
                                                            {R"({"phones": "112"})", "phones"},
                                                            {R"({"emails": [null]})", "emails[0]"},
                                                            {R"({"birthday": "2001-02-29"})", "birthday"},
                                                            {R"({"avatar": "\u0000"})", "avatar"},
                                                            {too_long, "address"},
                                                            {"[{}, " + too_long + "]", "[1].address"},
                                                            {R"([{}, {}, {"profiles": 1}])", "[2].profiles"},
                                                            {"[{}, 7]", "[1]"}}) {
    const http::Reply reply = ask("POST /v1/users/ana/contacts", body);
    EXPECT_EQ(reply.problem(), "bad-field") << reply.body;
    EXPECT_THAT(reply.body, HasSubstr(named));
  }
  EXPECT_THAT(ask("PUT /v1/users/ana", R"({"region": "France"})").body, HasSubstr("region must be"));
  EXPECT_EQ(ask("GET /v1/users/%FF/contacts").problem(), "bad-name");
  EXPECT_EQ(ask("GET /v1/users/ana/contacts/x").problem(), "bad-id");
  EXPECT_EQ(ask("GET /v1/users/ana/contacts?cursor=AAAA").problem(), "bad-cursor");
  EXPECT_EQ(ask("GET /v1/users/ana/changes?since=2020").problem(), "bad-cursor");
  EXPECT_TRUE(find("ana", "name", "").empty());

  ok("POST /v1/users/ana/contacts", "{}", 201);
  use_sql(usual_table);
  EXPECT_THAT(migrate({"phase", "dual"}, 1), HasSubstr("migrate to another keyspace"));
}

TEST_F(ContactRoutes, AWrongMappingIsReportedBeforeAnythingIsChanged) {
  use_sql("CREATE TABLE contacts (id int PRIMARY KEY, user_id int, code uuid, company text)");
  for (const auto& [setting, message] : std::map<string, string>{{"table=contact", "no table 'contact'"},
                                                                 {"table=x; DROP TABLE contacts", "no table"},
                                                                 {"columns.phones=fax", "no column 'fax'"},
                                                                 {"columns.id=code", "must be an integer"},
                                                                 {"columns.modified=company", "cannot hold"}})
    EXPECT_THAT(migrate({"phase", "dual", "--set=contacts.sql." + setting}, 1), HasSubstr(message));
  EXPECT_THAT(migrate({"status"}), AllOf(HasSubstr("not be copied: code, company"), HasSubstr("phase dual"),
                                         HasSubstr("no index starts with column 'user_id'")));
  EXPECT_EQ(sql("SELECT FROM pg_tables WHERE schemaname = 'public'").rows(), 1);
  EXPECT_TRUE(cql("SELECT phase FROM people.contact_migration").empty());
}

TEST_F(ContactRoutes, StepsOutOfOrderAreRefusedAndBadRowsReported) {
  use_sql(R"(CREATE TABLE contacts (id int PRIMARY KEY, user_id int, birthday text);
             INSERT INTO contacts VALUES (1, 1, '1990-01-02'), (2, 1, 'May'), (3, NULL, NULL), (4, 2, ''))");
  EXPECT_THAT(migrate({"backfill"}, 1), HasSubstr("phase dual"));
  EXPECT_THAT(migrate({"phase", "read-cassandra"}, 1), HasSubstr("go to dual first"));
  migrate({"phase", "dual"});
  EXPECT_THAT(migrate({"backfill"}, 1),
              AllOf(HasSubstr("2 contacts copied"), HasSubstr("row 3: it has no user"),
                    HasSubstr(R"(row 2 of user "1": birthday)")));
  EXPECT_THAT(migrate({"phase", "read-cassandra"}, 1), HasSubstr("backfill is not complete"));
  sql("UPDATE contacts SET birthday = '1990-05-01' WHERE id = 2");
  EXPECT_THAT(migrate({"backfill", "--skip-bad-rows"}), HasSubstr("3 contacts copied"));
  EXPECT_THAT(migrate({"phase", "read-cassandra"}, 1), HasSubstr("not been verified"));
  EXPECT_THAT(migrate({"status"}), HasSubstr("next:     onehop migrate contacts verify"));
  migrate({"verify"});
  migrate({"phase", "read-cassandra"});

  serve();
  EXPECT_EQ(ask("POST /v1/users/01/contacts", "{}").problem(), "bad-name");
  const test::Server unconfigured(test::using_node(shared_node().access(), {"--keyspace=people"}));
  EXPECT_EQ(unconfigured.ready().ask("GET /v1/users/1/contacts").problem(), "legacy-misconfigured");
  EXPECT_THAT(migrate({"phase", "cassandra"}, 2), HasSubstr("--yes"));
  migrate({"phase", "cassandra", "--yes"});
  EXPECT_THAT(migrate({"phase", "dual"}, 1), HasSubstr("cannot be undone"));
  EXPECT_EQ(unconfigured.ask("GET /v1/users/1/contacts/2").status, 200);
}

TEST_F(ContactRoutes, OutlivePostgresAndNeverShowItsPassword) {
  use_sql(usual_table);
  serve();
  ok("POST /v1/users/ana/contacts", "{}", 201);
  postgres().stop();
  const http::Reply refused = ask("GET /v1/users/ana/contacts");
  EXPECT_EQ(refused.problem(), "legacy-unavailable");
  postgres().start();
  EXPECT_EQ(find("ana", "name", "").size(), 1);
  EXPECT_THAT(refused.body + server->log(), testing::Not(HasSubstr(string(Postgres::password))));

  // libpq would quote all but the first.
  for (const string secret : {"hunter22", "hunter2%zz", "hunter2%00"}) {
    settings.back() = "--set=contacts.sql.url=" + postgres().url(secret);
    EXPECT_THAT(migrate({"status"}, 1), HasSubstr("cannot connect to PostgreSQL"));
  }
}

TEST_F(ContactRoutes, ChinooksCustomersMigrateAndAreFound) {
  const char* data = secure_getenv("ONEHOP_TEST_DATA");
  if (data == nullptr) GTEST_SKIP() << "ONEHOP_TEST_DATA is not set";
  use_sql(R"(CREATE TABLE "Customer" (
      "CustomerId" int PRIMARY KEY, "FirstName" varchar(40) NOT NULL, "LastName" varchar(20) NOT NULL, "Company" text,
      "Address" text, "City" text, "State" text, "Country" text, "PostalCode" text, "Phone" text, "Fax" text,
      "Email" varchar(60) NOT NULL, "SupportRepId" int))");
  node::output_of(
      {{"/usr/lib/postgresql/15/bin/psql", postgres().url(), "-c",
        fmt::format(R"(\copy "Customer" FROM '{}/sql/chinook_customers.csv' CSV HEADER ENCODING 'UTF8')",
                    data)}});
  for (const string setting : {"table=Customer", "columns.id=CustomerId", "columns.user=SupportRepId",
                               "columns.first_name=FirstName", "columns.last_name=LastName",
                               "columns.phones=Phone,Fax", "columns.emails=Email"})
    settings.push_back("--set=contacts.sql." + setting);
  EXPECT_THAT(migrate({"phase", "dual"}), HasSubstr("Company, City, State, Country, PostalCode"));
  migrate({"backfill"});
  EXPECT_THAT(migrate({"verify"}), HasSubstr("59 contacts compared: 0 differences"));
  migrate({"phase", "read-cassandra"});
  migrate({"phase", "cassandra", "--yes"});
  serve();

  struct Person {
    string id, user, name, region, national, international;
  };
  for (const Person& person : {Person{"1", "3", "goncalves", "BR", "(12) 3923-5566", "+551239235555"},
                               {"2", "5", "KOHLER", "DE", "0711 2842222", "+497112842222"},
                               {"3", "3", "francois", "CA", "514-721-4711", "+1 514 721 4711"},
                               {"4", "4", "bjorn", "NO", "22442222", "004722442222"},
                               {"5", "4", "frantisek", "CZ", "241 725 555", "+420241725555"},
                               {"49", "4", "stanislaw", "PL", "22 828 37 39", "+48228283739"}}) {
    ask("PUT /v1/users/" + person.user,
        json::serialize(json::value{{"region", person.region}, {"phones", nullptr}}));
    EXPECT_THAT(find(person.user, "name", person.name), ElementsAre(person.id));
    EXPECT_THAT(find(person.user, "identifier", person.national), ElementsAre(person.id));
    EXPECT_THAT(find(person.user, "identifier", person.international), ElementsAre(person.id));
  }
  const SqlResult all = sql(R"(CREATE EXTENSION unaccent;
      SELECT "CustomerId", "SupportRepId", unaccent("LastName"), "Phone" FROM "Customer")");
  for (int row = 0; row < all.rows(); ++row) {
    const string id(all.text(row, 0)), user(all.text(row, 1));
    EXPECT_THAT(find(user, "name", string(all.text(row, 2))), testing::Contains(id));
    if (!all.is_null(row, 3))
      EXPECT_THAT(find(user, "identifier", string(all.text(row, 3))), testing::Contains(id));
  }
}

}  // namespace
}  // namespace onehop::store::contacts
