// Each test sets up one race between the backfill and live writes, and fails without the rule in its name.
#include "contacts/support.hpp"

namespace onehop::store::contacts {
namespace {

using testing::ElementsAre;
using testing::ThrowsMessage;

class Race : public ContactsTest {
 protected:
  Race() {
    use_sql(string(usual_table) +
            "; INSERT INTO contacts VALUES (DEFAULT, 'ana', 'john', 'Lee', '{112}', '2014-05-06 07:08:09Z')");
    live.emplace(options);
    copier.emplace(options);
  }

  void begin() { copier->enter(Phase::dual); }

  // The backfill reads SQL, `meanwhile` happens, and only then does the backfill write.
  void with_the_copy_in_flight(const std::function<void()>& meanwhile, const BackfillOptions& chosen = {}) {
    SqlConnection gate(postgres().url()), watcher(postgres().url());
    gate.run("BEGIN; LOCK onehop_people_extras");
    auto copying =
        copier->loop.start(net::ignoring_result(backfill(copier->stores, chosen, copier->progress)));
    const auto readers = [&](const string& condition) {
      return watcher
          .run("SELECT FROM pg_locks WHERE relation = 'onehop_people_extras'::regclass AND " + condition)
          .rows();
    };
    copier->loop.until([&] { return readers("NOT granted") > 0; });
    gate.run("COMMIT");
    test::await("the backfill has read", [&] { return readers("true") == 0; });
    meanwhile();
    copier->loop.finish(copying);
  }

  std::optional<Contact> copied() { return live->loop.run(live->stores.journal().get("ana", john)); }
  std::vector<Contact> copied(const Filter& filter) {
    return live->loop.run(live->stores.journal().list("ana", Search(filter, ""), {}, 100)).contacts;
  }
  void expect_no_difference() { EXPECT_THAT(copier->check(), HasSubstr(" 0 differences")); }

  const ContactId john = ContactId::of_number(1);
  std::optional<Peer> live, copier;
};

TEST_F(Race, TheBackfillsTimestampIsStored) {
  begin();
  copier->move_clock(std::chrono::days(8));
  with_the_copy_in_flight([&] { live->set("ana", john, last_name, {"Roe"}); });
  EXPECT_THAT(copied().value()[last_name], ElementsAre("Roe"));
}

TEST_F(Race, AnInstanceThatHasNotHeardOfThePhaseWritesToBothStores) {
  live->instance.options.terms.lease = 1h;
  ASSERT_TRUE(live->get("ana", john));
  begin();
  copier->copy();
  const Contact renamed = live->set("ana", john, last_name, {"Roe"});
  EXPECT_EQ(copied(), renamed);
}

TEST_F(Race, APhaseHasReachedReadersWhenTheCommandReturns) {
  begin();
  copier->copy();
  copier->check();
  copier->instance.options.terms.lease = live->instance.options.terms.lease = 1s;
  for (const Phase phase : {Phase::read_cassandra, Phase::dual}) {
    live->loop.run(live->stores.phase());
    copier->enter(phase);
    EXPECT_EQ(live->loop.run(live->stores.phase()), phase);
  }
}

TEST_F(Race, TheIdIsTheSqlKeyAndTheTimeIsTheSources) {
  begin();
  const Contact created = live->create("ana", {});
  copier->copy();
  Contact old = contact_with({{first_name, {"john"}}, {last_name, {"Lee"}}, {phones, {"112"}}});
  old.id = john;
  old.modified = cql::Timestamp(1'399'360'089s);
  EXPECT_EQ(created.id.text(), "2");
  EXPECT_THAT(copied({}), ElementsAre(old, created));
}

TEST_F(Race, ADeleteIsWrittenEvenWhereCassandraHasNoRow) {
  begin();
  with_the_copy_in_flight([&] { live->erase("ana", john); });
  EXPECT_EQ(copied(), std::nullopt);
  expect_no_difference();
}

TEST_F(Race, RowsThatWereHeldUpAreReadAgain) {
  begin();
  const auto delete_long_ago = [] {
    sql("DELETE FROM contacts");  // As if its tombstones had been written and purged.
    std::this_thread::sleep_for(1s);
  };
  with_the_copy_in_flight(delete_long_ago, {.flight = 1s});
  EXPECT_EQ(copied(), std::nullopt);
}

TEST_F(Race, OldKeysComeFromTheSqlRow) {
  begin();
  with_the_copy_in_flight([&] { live->set("ana", john, first_name, {"Paul"}); });
  EXPECT_TRUE(copied({.name = "john"}).empty());
  expect_no_difference();
}

TEST_F(Race, AnUpdateWritesTheWholeRowAndClearsWhatItCleared) {
  begin();
  Contact cleared;
  with_the_copy_in_flight([&] {
    cleared = live->set("ana", john, phones, {});
    EXPECT_EQ(copied(), cleared);
  });
  EXPECT_EQ(copied(), cleared);
}

TEST_F(Race, TimestampsFollowTheOrderOfCommits) {
  begin();
  Peer behind(options, -1min);
  live->set("ana", john, last_name, {"First"});
  const Contact second = behind.set("ana", john, last_name, {"Second"});
  EXPECT_EQ(copied(), second);
}

TEST_F(Race, TheOutboxDeliversWhatAWriterCouldNot) {
  begin();
  test::FaultProxy proxy = proxy_to_node();
  Peer cut_off(options, {}, address_of(proxy));
  proxy.inject({.opcode = cql::Opcode::batch, .times = 100, .reply = test::forge::write_timeout("BATCH")});
  const Contact renamed = cut_off.set("ana", john, last_name, {"Roe"});
  EXPECT_EQ(copied(), std::nullopt);
  {
    const test::Server server(settings);
    const Instant deadline = Clock::now() + 30s;
    test::await("the outbox is empty", [&] { return copied() || Clock::now() > deadline; });
    ASSERT_EQ(copied(), renamed);
  }

  // Once Cassandra is read, such a write must not be acknowledged, and the cut-over must not lose it.
  copier->copy();
  copier->check();
  copier->enter(Phase::read_cassandra);
  EXPECT_THROW(cut_off.set("ana", john, last_name, {"Poe"}), net::Error);
  copier->enter(Phase::cassandra);
  EXPECT_THAT(copied().value()[last_name], ElementsAre("Poe"));
}

TEST_F(Race, AKeyThatStaysIsNotRemoved) {
  begin();
  const Contact renamed = live->set("ana", john, first_name, {"John"});
  EXPECT_THAT(copied({.name = "john"}), ElementsAre(renamed));
}

TEST_F(Race, AReplayDuplicatesNothing) {
  begin();
  copier->copy();
  EXPECT_THAT(copier->copy(), HasSubstr("0 contacts copied"));
  EXPECT_THAT(copier->copy({.from_start = true}), HasSubstr("1 contacts copied"));
  EXPECT_THAT(copied().value()[phones], ElementsAre("112"));
}

TEST_F(Race, OnlyWhatWasAcknowledgedIsCheckpointed) {
  sql("INSERT INTO contacts (user_id) SELECT 'u' || n FROM generate_series(1000, 2199) n");
  begin();
  test::FaultProxy proxy = proxy_to_node();
  Peer unlucky(options, {}, address_of(proxy));
  proxy.inject({.opcode = cql::Opcode::batch,
                .when = [](const auto& request) { return request.body.find("u1007") != string::npos; },
                .times = 100,
                .reply = test::forge::write_timeout("BATCH")});
  EXPECT_THAT([&] { unlucky.copy({.batch = 100}); },
              ThrowsMessage<std::exception>(HasSubstr("1 batches failed")));
  EXPECT_THAT(copier->copy({.batch = 100}), testing::StartsWith("100 contacts copied"));
  EXPECT_EQ(cql("SELECT id FROM people.contacts_by_user").size(), 1201);
}

TEST_F(Race, AfterTheCutOverRenamesTakeTurns) {
  begin();
  copier->copy();
  copier->check();
  copier->enter(Phase::read_cassandra);
  copier->enter(Phase::cassandra);
  // The other rename happens between this one's read and its write.
  bool interrupted = false;
  const auto rename = [&](Contact contact) {
    if (!std::exchange(interrupted, true)) copier->set("ana", john, first_name, {"Paul"});
    contact[first_name] = {"Ringo"};
    return contact;
  };
  const Contact last = live->loop.run(live->store.revise("ana", john, rename)).value().after.value();
  EXPECT_TRUE(live->list("ana", {.name = "paul"}).empty());
  EXPECT_THAT(live->list("ana", {.name = "ringo"}), ElementsAre(last));
}

TEST_F(Race, WhatOthersWriteAfterARollbackIsCopiedToo) {
  begin();
  live->erase("ana", live->create("ana", {}).id);
  live->set("ana", john, last_name, {"Roe"});
  copier->enter(Phase::sql);
  sql("UPDATE contacts SET last_name = 'Poe'; INSERT INTO contacts VALUES (2, 'ana')");
  begin();
  EXPECT_THAT([&] { copier->enter(Phase::read_cassandra); },
              ThrowsMessage<std::exception>(HasSubstr("backfill")));
  copier->copy();
  EXPECT_THAT(copied().value()[last_name], ElementsAre("Poe"));
  expect_no_difference();
}

TEST_F(Race, VerifyFindsAndRepairsDamageInEveryTableBothWays) {
  begin();
  copier->copy();
  live->set("ana", john, profiles, {"work"});
  live->set("ana", john, linked_user, {"bo"});
  const auto expect_repair = [&](const string& damage, const string& table) {
    SCOPED_TRACE(damage);
    cql(damage);
    EXPECT_THAT([&] { copier->check(); }, ThrowsMessage<std::exception>(HasSubstr(table)));
    EXPECT_THAT([&] { copier->enter(Phase::read_cassandra); },
                ThrowsMessage<std::exception>(HasSubstr("verify")));
    copier->check(/*repair=*/true);
    expect_no_difference();
  };
  const string row = "id = 0x0000000000000001";
  for (const string table : {"contacts_by_user", "contacts_by_name", "contacts_by_profile",
                             "contacts_by_linked_user", "contacts_by_identifier"}) {
    expect_repair("DELETE FROM people." + table + " WHERE user = 'ana'", table);
    expect_repair(
        fmt::format("UPDATE people.{} SET copy = 0x00 WHERE user = 'bo' AND key = 0x AND {}", table, row),
        table);
  }
  expect_repair("UPDATE people.contacts SET gender = 'x' WHERE user = 'ana' AND " + row, "contacts");
  expect_repair("UPDATE people.contacts SET modified = 1 WHERE user = 'cy' AND " + row, "is not in SQL");
  expect_repair("TRUNCATE people.contact_changes", "contact_changes");
  expect_repair("TRUNCATE people.contact_books", "contact_books");
}

using Verification = ContactsTest;

TEST_F(Verification, CountsADifferenceOnceBesideAUserWhomTheColumnCannotHold) {
  use_sql("CREATE TABLE contacts (id int PRIMARY KEY, user_id int); INSERT INTO contacts VALUES (1, 1)");
  Peer peer(options);
  peer.enter(Phase::dual);
  peer.copy();
  cql("UPDATE people.contacts SET gender = 'x' WHERE user = '1' AND id = 0x0000000000000001");
  cql("UPDATE people.contacts_by_user SET copy = 0x00 WHERE user = 'bo' AND key = 0x "
      "AND id = 0x0000000000000002");
  EXPECT_THAT([&] { peer.check(); }, ThrowsMessage<std::exception>(HasSubstr(": 2 differences")));
}

TEST_F(Verification, DoesNotReadABookAgainForEachPageOfItsStrays) {
  use_sql(string(usual_table) +
          "; INSERT INTO contacts (user_id) SELECT 'ana' FROM generate_series(1, 4100)");
  Peer peer(options);
  peer.enter(Phase::dual);
  peer.copy();
  sql("DELETE FROM contacts");
  const auto before = peer.loop.session.stats().requests;
  EXPECT_THAT([&] { peer.check(); }, ThrowsMessage<std::exception>(HasSubstr(": 4100 differences")));
  // Reading the book takes about 215 requests, and its keys fill three pages.
  EXPECT_LT(peer.loop.session.stats().requests - before, 400);
}

}  // namespace
}  // namespace onehop::store::contacts
