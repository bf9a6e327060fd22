// A whole migration under load, with real programs that are killed on the way.
#include "contacts/support.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t per_user = 300;
constexpr std::size_t client_count = 4;

using Ports = std::array<std::atomic<std::uint16_t>, 2>;  // 0 from just before an instance is killed
using Key = std::pair<std::size_t, string>;               // user and id

string first_name_of(std::size_t id) {
  return fmt::format("Name{}", id);
}

// Changes its own share of everybody's contacts, and remembers what it was told.
class Client {
 public:
  Client(std::size_t number, std::size_t contacts, const Ports& ports)
      : number_(number), users_(contacts / per_user), ports_(ports), random_(number) {
    for (std::size_t id = number + 1; id <= contacts; id += client_count) {
      mine_.emplace_back((id - 1) / per_user, std::to_string(id));
      told[mine_.back()] = first_name_of(id);
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
      try {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms), ++steps) step();
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
        steps = std::numeric_limits<int>::max();
      }
    });
  }
  void stop() { thread_ = {}; }

  std::map<Key, string> told;  // the first names
  std::set<string> in_doubt;   // of creations whose instance was killed
  std::atomic<std::size_t> steps = 0;

 private:
  // Nothing if the instance was killed meanwhile.
  std::optional<http::Reply> attempt(const string& line, const string& body) {
    std::size_t instance = random_() % 2;
    std::uint16_t port = ports_[instance];
    if (port == 0) port = ports_[instance = 1 - instance];
    try {
      return http::Client(port).ask(http::head(line, fmt::format("Content-Length: {}\r\n", body.size())) +
                                    body);
    } catch (const std::exception&) {
      if (ports_[instance] == port) throw;
      return std::nullopt;
    }
  }

  http::Reply insist(const string& line, const string& body, int status) {
    std::optional<http::Reply> reply;
    while (!reply) reply = attempt(line, body);
    if (reply->status != status)
      throw std::runtime_error(fmt::format("{}: {} {}", line, reply->status, reply->body));
    return *reply;
  }

  void step() {
    const string name = fmt::format("Client{}-{}", number_, steps.load());
    const string body = fmt::format(R"({{"first_name": "{}"}})", name);
    const std::size_t choice = random_() % 4;
    if (choice == 0) return create(name, body);
    // Half of the time one of the latest, so that contacts are changed more than once.
    std::swap(mine_.back(), mine_[mine_.size() - 1 - random_() % (random_() % 2 == 0 ? 10 : mine_.size())]);
    const Key key = mine_.back();
    const string path = fmt::format("/v1/users/u{}/contacts/{}", key.first, key.second);
    if (choice == 1) {
      insist("DELETE " + path, "", 204);
      told.erase(key);
      mine_.pop_back();
      insist("GET " + path, "", 404);
    } else {
      const string patched = insist("PATCH " + path, body, 200).body;
      told[key] = name;
      EXPECT_EQ(insist("GET " + path, "", 200).body, patched);
    }
  }

  void create(const string& name, const string& body) {
    const std::size_t user = random_() % users_;
    const auto reply = attempt(fmt::format("POST /v1/users/u{}/contacts", user), body);
    if (!reply) return void(in_doubt.insert(name));
    if (reply->status != 201) throw std::runtime_error("POST: " + reply->body);
    mine_.emplace_back(user, json::parse(reply->body).at("id").as_string());
    told[mine_.back()] = name;
  }

  std::size_t number_;
  std::size_t users_;
  const Ports& ports_;
  std::mt19937_64 random_;
  std::vector<Key> mine_;
  std::jthread thread_;
};

class LiveMigration : public ContactsTest {
 protected:
  void start(std::size_t instance) { ports[instance] = servers[instance].emplace(settings).ready().port(); }

  void let_clients_work() {
    for (const Client& client : clients)
      test::await("a client goes on",
                  [&, goal = client.steps + 15] { return client.steps >= goal || HasFailure(); });
  }

  void kill_an_instance() {
    ports[0] = 0;
    servers[0]->process().kill();
    let_clients_work();
    start(0);
    let_clients_work();
  }

  void enter(const string& phase) {
    migrate({"phase", phase, "--yes"});
    let_clients_work();
  }

  // Once it has recorded another tenth of its batches, which are of about 2,000 contacts.
  void kill_a_backfill() {
    const auto checkpoints = [] { return cql("SELECT unit FROM people.checkpoints").size(); };
    const std::size_t goal = checkpoints() + std::max<std::size_t>(1, contacts / 20'000);
    const node::Process copying(migrate_command({"backfill", "--rate", std::to_string(contacts / 6)}));
    test::await("the backfill gets on", [&] {
      std::this_thread::sleep_for(100ms);
      return checkpoints() >= goal || !copying.running();
    });
    EXPECT_EQ(copying.kill().signal, SIGKILL);
  }

  std::map<Key, string> served() const {
    std::map<Key, string> names;
    for (std::size_t user = 0; user < contacts / per_user; ++user) {
      const json::value page =
          json::parse(servers[1]->ask(fmt::format("GET /v1/users/u{}/contacts?limit=1000", user)).body);
      EXPECT_TRUE(page.at("next").is_null());
      for (const json::value& item : page.at("items").as_array())
        names[{user, string(item.at("id").as_string())}] = item.at("first_name").as_string();
    }
    return names;
  }

  const std::size_t contacts = scaled(12'000, 300'000);
  std::array<std::optional<test::Server>, 2> servers;
  Ports ports{};
  std::list<Client> clients;
};

TEST_F(LiveMigration, LosesNothingAndFailsNoRequest) {
  use_sql(fmt::format(R"({};
      INSERT INTO contacts (user_id, first_name, last_name, phones, modified)
      SELECT 'u' || (n - 1) / {}, 'Name' || n, 'Müller' || n % 97, ARRAY['+336' || 10000000 + n], now()
      FROM generate_series(1, {}) n ORDER BY n; ANALYZE)",
                      usual_table, per_user, contacts));
  start(0);
  start(1);
  for (std::size_t number = 0; number < client_count; ++number) clients.emplace_back(number, contacts, ports);
  let_clients_work();

  enter("dual");
  kill_a_backfill();
  enter("sql");
  enter("dual");
  kill_a_backfill();
  kill_an_instance();
  kill_a_backfill();
  const string summary = migrate({"backfill", "--rate=0"});
  EXPECT_LT(std::stoul(summary.substr(summary.rfind('\n', summary.find(" contacts copied in")) + 1)),
            contacts - 1000);
  EXPECT_THAT(migrate({"verify", "--rate=0"}), HasSubstr(" 0 differences"));
  enter("read-cassandra");
  kill_an_instance();
  enter("dual");
  enter("read-cassandra");
  EXPECT_THAT(migrate({"verify", "--rate=0"}), HasSubstr(" 0 differences"));
  enter("cassandra");

  std::map<Key, string> told;
  std::set<string> in_doubt;
  std::size_t steps = 0;
  for (Client& client : clients) {
    client.stop();
    told.merge(client.told);
    in_doubt.merge(client.in_doubt);
    steps += client.steps;
  }
  std::map<Key, string> names = served();
  std::erase_if(names, [&](const auto& entry) { return in_doubt.contains(entry.second); });
  std::vector<std::pair<Key, string>> differences;
  std::ranges::set_symmetric_difference(names, told, std::back_inserter(differences));
  EXPECT_THAT(differences, testing::IsEmpty());
  fmt::print("{} contacts at the end, after {} writes by clients\n", names.size(), steps);
}

}  // namespace
}  // namespace onehop::store::contacts
