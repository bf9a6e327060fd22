// Compares the stores while both are being written. A first look is quick and takes no care; whatever it
// finds is looked at again, leaving out the contacts that changed meanwhile.
#include <fmt/ranges.h>

#include "onehop/store/contacts/comparison.hpp"
#include "onehop/store/contacts/migration.hpp"
#include "onehop/store/parallel.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t contacts_per_range = 2000;
constexpr std::size_t ranges_at_once = 4;
constexpr std::size_t reads_at_once = 32;
constexpr std::int32_t keys_per_page = 2000;

class Verifier {
 public:
  Verifier(Stores& stores, const VerifyOptions& options, Progress& progress)
      : stores_(stores), repair_(options.repair), progress_(progress), rate_(options.rate) {}

  Task<std::string> run(MigrationState state) {
    co_await stores_.outbox().mirror_all();
    co_await walk_sql(state);
    for (const std::string_view table : lookup_tables) co_await find_strange_users(table);
    co_await find_strange_contacts();
    co_await walk_feed();

    const bool agree = found_.count() == repaired_;
    co_await amend(stores_, state,
                   [&](MigrationState& stored) { stored.verified = agree && state.backfilled; });
    std::string summary = fmt::format("{} contacts compared: {} differences{}{}", compared_, found_.count(),
                                      repair_ ? fmt::format(", {} repaired", repaired_) : "", found_.text());
    if (bad_rows_.count() > 0) summary += "\nthese cannot be copied, and are left out:" + bad_rows_.text();
    if (!state.backfilled) throw std::runtime_error(summary + "\nthe backfill is not complete: run it first");
    if (!agree) throw std::runtime_error(summary + "\nthe stores differ: run it again with --repair");
    co_return summary;
  }

 private:
  Task<> walk_sql(const MigrationState& state) {
    UserRanges pages(stores_, contacts_per_range);
    total_ = co_await pages.estimate_contacts();
    for (std::vector<UserRange> ranges; !(ranges = co_await pages.next()).empty();) {
      co_await in_parallel(ranges_at_once, ranges.size(),
                           [&](std::size_t i) { return check_range(ranges[i]); });
      co_await amend(stores_, state, {});
    }
  }

  Task<> check_range(const UserRange& range) {
    if (range.first == range.last && range.contacts > stores_.options().max_per_user)
      co_return bad_rows_.add(fmt::format("user {:?}: more rows than contacts.max_per_user", range.first));
    co_await rate_.take(range.contacts);
    const LegacyRows rows = co_await legacy_.pool().use(
        [&](SqlConnection& sql) { return legacy_.table().read_users(sql, range.first, range.last); });
    for (const std::string& fault : rows.faults) bad_rows_.add(fault);
    for (const auto& [user, contacts] : rows.by_user) {
      const auto first_look = [&] { return compare(rows_, user, contacts, {}); };
      if (!(co_await with_retries(first_look)).empty()) co_await examine(user, {});
      compared_ += contacts.size();
    }
    progress_.set({"contacts compared", compared_, total_});
  }

  // Users who have look-up rows, and no row in SQL.
  Task<> find_strange_users(std::string_view table) {
    progress_.set({fmt::format("searching {} for rows that SQL lacks", table)});
    const Mapping& mapping = legacy_.table().mapping();
    const std::string unknown = fmt::format(R"(
        SELECT u FROM unnest($1::text[]) u
        WHERE (SELECT true FROM {0} t WHERE t.{1} = u::{2} AND t.{1}::text = u LIMIT 1) IS NULL)",
                                            mapping.table, mapping.user.quoted(), mapping.user.type);
    const Query<std::tuple<std::string>()> select(stores_.database(),
                                                  fmt::format("SELECT DISTINCT user FROM $.{}", table));
    for (auto pager = select().pages(keys_per_page);
         const auto page = co_await with_retries([&] { return pager.next(); });) {
      SqlValues users;
      for (const auto& [user] : *page) users.emplace_back(user);
      co_await rate_.take(users.size());
      // A name that the column cannot hold fails the query, and then they all get the closer look.
      if (const auto strange = co_await legacy_.pool().use(
              [&](SqlConnection& sql) { return sql.attempt(unknown, {sql_array(users)}); })) {
        users.clear();
        for (int row = 0; row < strange->rows(); ++row) users.emplace_back(strange->text(row, 0));
      }
      for (const SqlValue& user : users) co_await examine(*user, {}, /*only_strays=*/true);
    }
  }

  Task<> find_strange_contacts() {
    const Mapping& mapping = legacy_.table().mapping();
    const std::string unknown = fmt::format(R"(
        SELECT u, id FROM unnest($1::text[], $2::text[], $3::bigint[]) v (u, id, number)
        WHERE (SELECT true FROM {} t WHERE t.{} = v.number AND t.{}::text = v.u LIMIT 1) IS NULL)",
                                            mapping.table, mapping.id.quoted(), mapping.user.quoted());
    const Query<std::tuple<std::string, ContactId>()> select(stores_.database(),
                                                             "SELECT user, id FROM $.contacts");
    std::uint64_t seen = 0;
    for (auto pager = select().pages(keys_per_page);
         const auto page = co_await with_retries([&] { return pager.next(); });) {
      SqlValues users, ids, numbers;
      for (const auto& [user, id] : *page) {
        users.emplace_back(user);
        ids.emplace_back(id.text());
        numbers.push_back(id.number() ? ids.back() : std::nullopt);
      }
      progress_.set({"searching contacts for rows that SQL lacks", seen += ids.size(), total_});
      co_await rate_.take(ids.size() / 10);  // Keys alone cost far less than contacts.
      const SqlResult strange =
          co_await legacy_.pool().run(unknown, {sql_array(users), sql_array(ids), sql_array(numbers)});
      std::map<std::string, std::set<ContactId>> by_user;
      for (int row = 0; row < strange.rows(); ++row) {
        const std::string user(strange.text(row, 0));
        const ContactId id = ContactId::parse(strange.text(row, 1));
        // A user's contacts are spread over all pages, and each closer look reads the whole book.
        if (!strays_.contains({user, id})) by_user[user].insert(id);
      }
      for (const auto& [user, own] : by_user) co_await examine(user, own, /*only_strays=*/true);
    }
  }

  // What differs although the live path has not touched it since before we looked.
  Task<Differences> lasting_differences(const std::string& user, const std::set<ContactId>& also) {
    co_await stores_.outbox().mirror(user);
    const SqlResult settled = co_await legacy_.run(R"(
        SELECT coalesce((SELECT min(sequence) - 1 FROM $.changes WHERE owner = $1 AND pending),
                        (SELECT sequence FROM $.heads WHERE owner = $1), 0))",
                                                   {user});
    const std::vector<Contact> contacts = (co_await legacy_.read(user, std::nullopt)).take(user);
    Differences differences = co_await compare(rows_, user, contacts, also);
    const SqlResult moved =
        co_await legacy_.run("SELECT id FROM $.changes WHERE owner = $1 AND sequence > $2",
                             {user, std::string(settled.text(0, 0))});
    for (int row = 0; row < moved.rows(); ++row) differences.erase(ContactId::parse(moved.text(row, 0)));
    co_return differences;
  }

  Task<> examine(const std::string& user, const std::set<ContactId>& also, bool only_strays = false) {
    std::map<ContactId, std::set<LookupKey>> wrong;
    for (const auto& [id, difference] : co_await lasting_differences(user, also)) {
      // Several passes may come upon one stray.
      if (difference.in_sql ? only_strays : !strays_.emplace(user, id).second) continue;
      found_.add(fmt::format("contact {} of user {:?} {} in {}", id.text(), user,
                             difference.in_sql ? "is missing or differs" : "is not in SQL, but",
                             fmt::join(difference.tables, ", ")));
      wrong[id] = difference.keys;
    }
    if (!repair_ || wrong.empty()) co_return;
    co_await legacy_.rewrite(user, wrong);
    const Differences left = co_await lasting_differences(user, also);
    for (const auto& [id, keys] : wrong) repaired_ += left.contains(id) ? 0 : 1;
  }

  // Every change that has left the outbox must be in Cassandra's feed, for as long as that keeps it.
  Task<> walk_feed() {
    progress_.set({"comparing the change feeds"});
    for (SqlValues after{"", "0"};;) {
      const SqlResult page = co_await legacy_.run(R"(
          SELECT sequence, time, id, owner FROM $.changes
          WHERE (owner, sequence) > ($1, $2) AND NOT pending ORDER BY owner, sequence LIMIT 2000)",
                                                  after);
      if (page.rows() == 0) co_return;
      co_await rate_.take(page.rows());
      co_await in_parallel(reads_at_once, page.rows(), [&](std::size_t i) {
        const int row = static_cast<int>(i);
        return check_change(std::string(page.text(row, 3)), Legacy::change_of(page, row));
      });
      after = {std::string(page.text(page.rows() - 1, 3)), std::string(page.text(page.rows() - 1, 0))};
    }
  }

  Task<bool> has_arrived(const std::string& user, const Change& change) const {
    const auto noted = co_await rows_.noted(user, change);
    const bool expired = change.time + stores_.options().change_retention < stores_.database().write_time();
    if (noted ? noted->id != change.id : !expired) co_return false;
    co_return (co_await stores_.journal().head(user)).sequence >= change.sequence;
  }

  Task<> check_change(std::string user, Change change) {
    if (co_await has_arrived(user, change)) co_return;
    found_.add(fmt::format("change {} of user {:?} is missing in contact_changes or contact_books",
                           change.sequence, user));
    if (!repair_) co_return;
    co_await stores_.journal().apply(user, {&change, 1}, Instant::max());
    if (co_await has_arrived(user, change)) ++repaired_;
  }

  Stores& stores_;
  Legacy& legacy_ = stores_.legacy();
  const Rows& rows_ = stores_.journal().rows();
  bool repair_;
  Progress& progress_;
  RateLimit rate_;
  std::uint64_t total_ = 0;
  std::uint64_t compared_ = 0;
  std::size_t repaired_ = 0;
  Findings found_;
  Findings bad_rows_;
  std::set<std::pair<std::string, ContactId>> strays_;
};

}  // namespace

Task<std::string> verify(Stores& stores, VerifyOptions options, Progress& progress) {
  const MigrationState state = co_await expect_dual_writes(stores);
  Verifier verifier(stores, options, progress);
  co_return co_await verifier.run(state);
}

}  // namespace onehop::store::contacts
