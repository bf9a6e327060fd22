#pragma once

#include <csignal>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>
#include <unistd.h>

#include "app/server.hpp"
#include "onehop/store/contacts/contact_store.hpp"
#include "onehop/store/contacts/migration.hpp"
#include "store/support.hpp"
#include "support/scale.hpp"

namespace onehop::store::contacts {

namespace json = boost::json;
using std::string;
using test::scaled;
using testing::HasSubstr;

// Debian's PostgreSQL, on a socket in a folder of its own. It refuses to run as root.
class Postgres {
 public:
  static constexpr std::string_view password = "hunter2";

  Postgres() {
    node::write_file(folder() / "password", password);
    if (geteuid() == 0) node::output_of({{"chown", "-R", "nobody", folder()}});
    node::output_of(command({"initdb", "--no-sync", "--username=onehop", "--auth=scram-sha-256",
                             "--pwfile=password", "--encoding=UTF8", "--locale=C"}));
    start();
  }
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() { stop(); }

  void start() {
    server_.emplace(command({"postgres", "--listen_addresses=", "--fsync=off", "-k", folder()}));
    test::await("PostgreSQL answers", [this] {
      try {
        return SqlConnection(url()).reset();
      } catch (const Error&) {
        if (!server_->running()) throw std::runtime_error(node::read_file(folder() / "log"));
        return false;
      }
    });
  }
  void stop() const {
    server_->signal(SIGINT);
    server_->wait();
  }

  string url(std::string_view secret = password) const {
    return fmt::format("postgresql://onehop:{}@/postgres?host={}", secret, folder().string());
  }

 private:
  const std::filesystem::path& folder() const { return scratch_.path(); }

  node::Command command(std::vector<string> argv) const {
    argv.front().insert(0, "/usr/lib/postgresql/15/bin/");
    if (geteuid() == 0)
      argv.insert(argv.begin(),
                  {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "--pdeathsig=QUIT"});
    return {argv, {{"PGDATA", folder() / "data"}}, folder() / "log", folder()};
  }

  node::TempDir scratch_;
  std::optional<node::Process> server_;
};

inline Postgres& postgres() {
  static Postgres server;
  return server;
}

inline constexpr std::string_view usual_table = R"(
    CREATE TABLE contacts (id bigserial PRIMARY KEY, user_id text, first_name text, last_name text,
                           phones text[], modified timestamptz);
    CREATE INDEX ON contacts (user_id))";

inline Contact contact_with(std::initializer_list<std::pair<Field, Values>> values) {
  Contact contact;
  for (const auto& [field, given] : values) contact[field] = given;
  return contact;
}

inline void PrintTo(const Contact& contact, std::ostream* out) {
  *out << fmt::format("{} {} at {}", contact.id.text(), contact.values,
                      contact.modified.time_since_epoch().count());
}

inline net::Address address_of(const test::FaultProxy& proxy) {
  return {"127.0.0.1", proxy.endpoint().port()};
}

inline test::FaultProxy proxy_to_node() {
  return test::FaultProxy({asio::ip::make_address(shared_node().address()), shared_node().port()});
}

// An instance inside the test, with a clock of its own. It stands still except while the test waits for it.
class Peer {
 public:
  Peer(const Options& options, Duration clock_error = {}, std::optional<net::Address> via = {})
      : clock_error_(clock_error),
        loop(session_options(std::move(via))),
        store(database, options),
        stores(database, options) {
    loop.connect();
    loop.run(Schema(database).open());
    instance.record_schema_version(schema_version());
    move_clock({});
  }

  // It goes on writing, as if the cluster's clock had moved too.
  void move_clock(Duration step) {
    clock_error_ += step;
    instance.record_clock_skew(loop.session.timestamps().now(), {});
  }

  Contact create(const string& user, const Contact& contact) {
    return loop.run(store.create(user, {contact})).front();
  }
  std::optional<Contact> get(const string& user, const ContactId& id) {
    return loop.run(store.get(user, id));
  }
  Contact set(const string& user, const ContactId& id, Field field, const Values& values) {
    const auto revise = [&](Contact contact) {
      contact[field] = values;
      return contact;
    };
    return loop.run(store.revise(user, id, revise)).value().after.value();
  }
  void erase(const string& user, const ContactId& id) {
    loop.run(store.revise(user, id, [](const Contact&) { return std::nullopt; }));
  }

  template <class Fetch>
  auto all_pages(std::size_t limit, Fetch fetch) {
    decltype(loop.run(fetch(PageRequest())).items) items;
    for (PageRequest request{limit};;) {
      const auto page = loop.run(fetch(request));
      EXPECT_LE(page.items.size(), limit);
      items.insert(items.end(), page.items.begin(), page.items.end());
      if (!page.next) return items;
      request.cursor = page.next;
    }
  }
  std::vector<Contact> list(const string& user, const Filter& filter = {}, std::size_t limit = 1000) {
    return all_pages(limit, [&](const PageRequest& request) { return store.list(user, filter, request); });
  }

  void enter(Phase phase) { loop.run(enter_phase(stores, phase)); }
  string copy(const BackfillOptions& options = {.rate = 0}) {
    return loop.run(backfill(stores, options, progress));
  }
  string check(bool repair = false) { return loop.run(verify(stores, {0, repair}, progress)); }

 private:
  net::SessionOptions session_options(std::optional<net::Address> via) {
    net::SessionOptions options = net::options_for(shared_node().access());
    if (via) options.contact_points = {*via};
    options.timestamps =
        std::make_shared<net::Timestamps>([this] { return std::chrono::system_clock::now() + clock_error_; });
    return options;
  }

  Duration clock_error_;

 public:
  net::Client loop;
  Instance instance{{.keyspace = "people", .terms = {.clock_bound = 50ms, .lease = 200ms}}};
  Database database{loop.session, instance};
  ContactStore store;
  Stores stores;
  Progress progress;
};

// Each test starts from a keyspace that has never had contacts.
class ContactsTest : public testing::Test {
 protected:
  ContactsTest() {
    const Peer creator({});
    for (const Table& table : tables()) {
      if (table.name.starts_with("contact")) cql(fmt::format("TRUNCATE people.{}", table.name));
    }
  }

  static std::vector<string> cql(std::string_view text) { return shared_node().query(text); }

  // Makes the test one of a migration, from what these statements create.
  void use_sql(std::string_view statements) {
    options.sql.url = postgres().url();
    sql(fmt::format("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {}", statements));
    settings.push_back("--set=contacts.sql.url=" + options.sql.url);
  }
  static SqlResult sql(const string& text) { return SqlConnection(postgres().url()).run(text); }

  node::Command migrate_command(const test::Arguments& arguments) const {
    test::Arguments argv{ONEHOP_PROGRAM, "migrate", "contacts"};
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    argv.insert(argv.end(), settings.begin(), settings.end());
    return {argv};
  }
  // Its output.
  string migrate(const test::Arguments& arguments, int status = 0) const {
    const node::Output output = node::run(migrate_command(arguments));
    EXPECT_EQ(output.exit.code, status) << fmt::to_string(fmt::join(arguments, " ")) << ": " << output.text;
    EXPECT_THAT(output.text, testing::Not(HasSubstr(string(Postgres::password))));
    return output.text;
  }

  Options options;
  test::Arguments settings = test::using_node(shared_node().access(), {"--keyspace=people"});
};

}  // namespace onehop::store::contacts
