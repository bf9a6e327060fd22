#include <phonenumbers/phonenumberutil.h>

#include "contacts/model.hpp"
#include "onehop/store/contacts/matching.hpp"

namespace onehop::store::contacts {
namespace {

using Contacts = ContactsTest;
using testing::ElementsAre;

TEST(ContactIds, AreEightOrSixteenBytesAndComeBackAsTheyWent) {
  for (const string text : {"0", "42", "-7", "9223372036854775807", "c232ab00-9414-11ec-b3c8-9f6bdeced846"}) {
    EXPECT_EQ(ContactId::parse(text).text(), text);
    EXPECT_EQ(ContactId::parse(text).bytes().size(), text.size() == 36 ? 16 : 8);
  }
  for (const string text :
       {"", "07", "+7", "7 ", "9223372036854775808", "c232ab00-9414-11ec-b3c8-9f6bdeced84g"})
    EXPECT_THAT([&] { ContactId::parse(text); }, fails_as(Failure::bad_id)) << text;
  // The example of RFC 9562, A.1.
  EXPECT_THAT(ContactId::generate(net::WriteTime(1'645'557'742s)).text(),
              testing::StartsWith("c232ab00-9414-11ec-"));
}

TEST(PhoneNumbers, ShareTheirKeyInEveryRegionAndSpelling) {
  using namespace i18n::phonenumbers;
  const PhoneNumberUtil& numbers = *PhoneNumberUtil::GetInstance();
  std::set<string> regions;
  numbers.GetSupportedRegions(&regions);
  ASSERT_GT(regions.size(), 200);
  for (const string& region : regions) {
    for (const auto type : {PhoneNumberUtil::FIXED_LINE, PhoneNumberUtil::MOBILE}) {
      PhoneNumber number;
      if (!numbers.GetExampleNumberForType(region, type, &number)) continue;
      string e164, national, from_australia;
      numbers.Format(number, PhoneNumberUtil::E164, &e164);
      numbers.Format(number, PhoneNumberUtil::NATIONAL, &national);
      numbers.FormatOutOfCountryCallingNumber(number, "AU", &from_australia);
      for (const auto& [typed, where] : {std::pair{national, region},
                                         {national + " ext. 12", region},
                                         {"tel:" + e164, ""},
                                         {from_australia + " x3", "AU"}}) {
        EXPECT_EQ(normalise(typed, where), e164) << typed << " in " << where;
        EXPECT_EQ(identifier_key(typed), identifier_key(e164)) << typed;
      }
    }
  }
}

TEST_F(Contacts, AgreeWithAModelOnTwoInstancesAcrossMonths) {
  Peer first(options), second(options, -2s);
  Model model(first, second);
  for (int month = 0; month < 3; ++month) {
    model.run(scaled(200, 5000));
    for (Peer* peer : {&first, &second}) peer->move_clock(std::chrono::days(31));
  }
  const auto months = cql("SELECT month FROM people.contact_changes");
  EXPECT_GE(std::set(months.begin(), months.end()).size(), 3);
}

TEST_F(Contacts, AgreeWithTheModelInEveryPhaseOfAMigration) {
  // It has no column for most fields, and too little room in the others.
  use_sql(
      R"(CREATE TABLE contacts (id int PRIMARY KEY, user_id varchar(9) NOT NULL, first_name varchar(4) NOT NULL,
                                    birthday date, linked_user int, mobile text, home text, emails jsonb))");
  options.sql.columns["phones"] = {"mobile", "home"};
  Peer first(options), second(options, -2s);
  Model model(first, second);
  using enum Phase;
  for (const Phase phase : {sql, dual, sql, dual, read_cassandra, dual, read_cassandra, cassandra}) {
    SCOPED_TRACE(name_of(phase));
    if (phase == read_cassandra) first.copy();
    if (phase >= read_cassandra) EXPECT_THAT(first.check(), HasSubstr(" 0 differences"));
    first.enter(phase);
    model.run(scaled(60, 1000));
  }
}

TEST_F(Contacts, AFeedGoesOnAcrossMonthsAndThenExpires) {
  Peer peer(options);
  const auto changes = [&](const std::optional<string>& since) {
    return peer.loop.run(peer.store.changes("ana", {100, since}));
  };
  const string since = changes({}).since;
  for (int month = 0; month < 2; ++month) {
    peer.create("ana", {});
    peer.move_clock(std::chrono::days(40));
  }
  peer.create("ana", {});
  const Feed feed = changes(since);
  EXPECT_EQ(feed.page.items.size(), 3);

  peer.move_clock(std::chrono::days(11));
  EXPECT_THAT([&] { changes(since); }, fails_as(Failure::sync_expired, "sync afresh"));
  EXPECT_TRUE(changes(feed.since).page.items.empty());
  EXPECT_THAT([&] { peer.loop.run(peer.store.changes("bo", {100, feed.since})); },
              fails_as(Failure::bad_cursor));
  for (const string& left : cql("SELECT ttl(id) FROM people.contact_changes"))
    EXPECT_NEAR(cql::Codec<std::int32_t>::decode(left), 90 * 86'400, 600);
}

TEST_F(Contacts, AWriteThatWasCommittedAndNotAppliedIsFinishedByTheNextReaderOrWriter) {
  test::FaultProxy proxy = proxy_to_node();
  Peer dying(options, {}, address_of(proxy)), other(options);
  const Contact contact = other.create("ana", contact_with({{first_name, {"Ann"}}}));
  const string since = other.loop.run(other.store.changes("ana", {})).since;
  const auto rename_and_fail = [&](const string& name) {
    proxy.inject({.opcode = cql::Opcode::batch, .times = 2, .reply = test::forge::write_timeout("BATCH")});
    EXPECT_THROW(dying.set("ana", contact.id, first_name, {name}), net::Error);
  };

  rename_and_fail("Bea");
  const Feed feed = other.loop.run(other.store.changes("ana", {100, since}));
  ASSERT_EQ(feed.page.items.size(), 1);
  EXPECT_THAT(feed.page.items[0].contact.value()[first_name], ElementsAre("Bea"));

  rename_and_fail("Cy");
  const Contact last = other.set("ana", contact.id, last_name, {"Lee"});
  EXPECT_THAT(other.list("ana", {.name = "cy"}), ElementsAre(last));
  EXPECT_TRUE(other.list("ana", {.name = "bea"}).empty());
}

TEST_F(Contacts, WritesAreLoggedAndSucceedWhenTheBatchLogFails) {
  test::FaultProxy proxy = proxy_to_node();
  Peer peer(options, {}, address_of(proxy));
  const auto is_logged = [](const test::SeenRequest& request) { return request.body.front() == 0; };
  const Contact first = peer.create("ana", {});
  EXPECT_THAT(proxy.requests(cql::Opcode::batch),
              testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::Truly(is_logged))));

  proxy.inject({.opcode = cql::Opcode::batch,
                .when = is_logged,
                .times = 100,
                .reply = test::forge::write_timeout("BATCH_LOG")});
  const Contact second = peer.create("ana", {});
  EXPECT_THAT(peer.list("ana"), ElementsAre(first, second));
  peer.loop.run(peer.store.users().put("bo", {.emails = {"b@x"}}));
  EXPECT_THAT(peer.loop.run(peer.store.users().owners({"b@x"})).at("b@x"), ElementsAre("bo"));
}

TEST_F(Contacts, ACommitThatTimesOutTakesEffectOnce) {
  test::FaultProxy proxy = proxy_to_node();
  Peer peer(options, {}, address_of(proxy));
  std::vector<Contact> created{peer.create("ana", {})};
  for (const bool arrives : {true, false}) {
    proxy.inject({.opcode = cql::Opcode::execute,
                  .when = [](const auto& request) { return request.statement.ends_with("IF committed = ?"); },
                  .forward = arrives,
                  .reply = test::forge::write_timeout("CAS")});
    created.push_back(peer.create("ana", {}));
  }
  EXPECT_EQ(peer.list("ana"), created);
}

TEST_F(Contacts, InstancesThatCompeteLoseNoUpdate) {
  Peer first(options), second(options, -2s);
  const ContactId id = first.create("ana", contact_with({{address, {""}}})).id;
  const auto append = [&](Peer* peer) {
    const auto longer = [](Contact contact) {
      contact[address].front() += 'x';
      return contact;
    };
    peer->loop.run_many(40, [&](int) { return net::ignoring_result(peer->store.revise("ana", id, longer)); });
  };
  auto beside = std::async(std::launch::async, append, &second);
  append(&first);
  beside.get();
  EXPECT_THAT(second.list("ana").at(0)[address], ElementsAre(string(80, 'x')));
}

TEST_F(Contacts, AbsentFieldsLeaveNoTombstoneByCassandrasCount) {
  Peer peer(options);
  // What the traces of reading every table say.
  const auto tombstones = [&] {
    net::CapturedLog log;
    peer.loop.session.options().statement_log->level = net::StatementLogSwitch::Level::trace;
    std::size_t scans = 0;
    for (const Table& table : tables()) {
      if (!table.name.starts_with("contact")) continue;
      const Query<std::tuple<std::int64_t>()> count(peer.database,
                                                    fmt::format("SELECT count(*) FROM $.{}", table.name));
      // One statement in 20 ms is traced, and the first turn may go to its preparation.
      for (int turn = 0; turn < 2; ++turn) {
        peer.loop.pause(25ms);
        peer.loop.run(count().first());
      }
      ++scans;
    }
    peer.loop.session.options().statement_log->level = net::StatementLogSwitch::Level::off;
    peer.loop.pause(1s);
    std::vector<int> counts;
    constexpr std::string_view lead = "live rows and ";
    const string text = log.take();
    for (auto at = text.find(lead); at != string::npos; at = text.find(lead, at + 1))
      counts.push_back(std::stoi(text.substr(at + lead.size(), 9)));
    EXPECT_GE(counts.size(), scans);
    return counts;
  };
  const Contact contact = peer.create("ana", contact_with({{first_name, {"Ann"}}, {phones, {"112"}}}));
  peer.loop.run(
      peer.store.create("ana", {Contact(), contact_with({{profiles, {"work"}}, {linked_user, {"bo"}}})}));
  peer.loop.run(peer.store.users().put("ana", {.emails = {"ana@example.org"}}));
  EXPECT_THAT(tombstones(), testing::Each(0));
  peer.set("ana", contact.id, first_name, {});
  EXPECT_THAT(tombstones(), testing::Contains(1));
}

TEST_F(Contacts, APatchWritesOnlyTheFieldsThatChanged) {
  Peer peer(options);
  const Contact contact = peer.create("ana", contact_with({{first_name, {"Ann"}}, {last_name, {"Lee"}}}));
  const auto written = [](const string& column) {
    return cql("SELECT writetime(" + column + ") FROM people.contacts");
  };
  const auto created = written("first_name");
  peer.set("ana", contact.id, last_name, {"Roe"});
  EXPECT_EQ(written("first_name"), created);
  EXPECT_NE(written("last_name"), created);
}

TEST_F(Contacts, ReadsOutliveMoreDeletesThanCassandraAllowsTombstones) {
  options.max_per_user = 4 * tombstone_limit;
  Peer peer(options);
  const std::vector<Contact> many(options.max_per_user, contact_with({{first_name, {"Ann"}}}));
  peer.loop.run(peer.store.create("ana", many));
  EXPECT_THAT([&] { peer.create("ana", {}); }, fails_as(Failure::too_many_contacts));
  peer.loop.run(peer.store.erase_user("ana"));
  EXPECT_THAT(cql("SELECT pending FROM people.contact_books"), ElementsAre(""));
  const Contact last = peer.create("ana", many.front());
  EXPECT_THAT(peer.list("ana", {}, 10), ElementsAre(last));
  EXPECT_THAT(peer.list("ana", {.name = "a"}), ElementsAre(last));
}

TEST_F(Contacts, ErasingAUserReadsEachContactOnce) {
  test::FaultProxy proxy = proxy_to_node();
  Peer importer(options), eraser(options, {}, address_of(proxy));
  importer.loop.run(importer.store.create("ana", std::vector<Contact>(5000)));
  eraser.loop.run(eraser.store.erase_user("ana"));
  const auto lists =
      std::ranges::count_if(proxy.requests(cql::Opcode::execute), [](const test::SeenRequest& request) {
        return request.statement.find("contacts_by_user WHERE") != string::npos;
      });
  // Five of 1,000 and one that finds the end. A busy machine may repeat some.
  EXPECT_THAT(lists, testing::AllOf(testing::Ge(6), testing::Le(12)));
  EXPECT_TRUE(importer.list("ana").empty());
}

TEST_F(Contacts, ThreeHundredComeInOneStatement) {
  Peer peer(options);
  const auto created = peer.loop.run(peer.store.create("ana", {300, contact_with({{first_name, {"Ann"}}})}));
  const auto before = peer.loop.session.stats().requests;
  EXPECT_EQ(peer.list("ana", {}, 300), created);
  EXPECT_EQ(peer.loop.session.stats().requests - before, 1);
}

TEST_F(Contacts, AStrandedDirectoryRowMatchesNobodyAndIsRemoved) {
  Peer peer(options);
  peer.loop.run(peer.store.users().put("bo", {}));
  cql("INSERT INTO people.contact_directory (identifier, user, listed) VALUES ('b@x', 'bo', true) USING "
      "TIMESTAMP 1");
  EXPECT_TRUE(peer.loop.run(peer.store.users().owners({"b@x"})).empty());
  EXPECT_TRUE(cql("SELECT user FROM people.contact_directory").empty());
}

}  // namespace
}  // namespace onehop::store::contacts
