#include "onehop/store/contacts/users.hpp"

#include "onehop/net/token.hpp"
#include "onehop/store/contacts/matching.hpp"
#include "onehop/store/contacts/together.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/ttl.hpp"
#include "onehop/store/window.hpp"

namespace onehop::store::contacts {
namespace {

// The old and the new directory rows must fit one logged batch.
constexpr std::size_t largest_user = 4 << 10;
// An erased user leaves an empty row for a while, whose timestamp the next writer can read and pass.
constexpr std::chrono::hours erased_lifetime{1};

constexpr std::size_t keys_per_read = 20;
constexpr std::size_t reads_at_once = 8;

void check(const User& user) {
  if (!user.region.empty() && !is_region(user.region))
    throw Error(Failure::bad_contact, R"(region must be a country's two-letter code, such as "FR")");
  Contact own;
  own[phones] = user.phones;
  own[emails] = user.emails;
  if (const auto fault = own.fault()) throw Error(Failure::bad_contact, *fault);
  if (own.pack().size() > largest_user)
    throw Error(Failure::bad_contact, fmt::format("phones and emails have more than {} bytes", largest_user));
}

std::set<std::string> identifiers_of(const User& user) {
  std::set<std::string> identifiers;
  for (const Values* typed : {&user.phones, &user.emails}) {
    for (const std::string& text : *typed) {
      if (auto identifier = normalise(text, user.region)) identifiers.insert(std::move(*identifier));
    }
  }
  return identifiers;
}

template <class Row>
Task<std::vector<Row>> select_each(Database& database, const Query<Row(std::span<const std::string>)>& select,
                                   std::vector<std::string> keys) {
  const auto read = [&](std::span<const std::string> group) {
    return select(group).rows({.token = net::token_of(group.front())});
  };
  std::vector<Row> all;
  for (const auto& rows : co_await gather_groups(database, reads_at_once, keys_per_read,
                                                 std::span<const std::string>(keys), read)) {
    for (Row& row : rows) all.push_back(std::move(row));
  }
  co_return all;
}

}  // namespace

Task<bool> Users::put(const std::string& name, const User& user) const {
  check(user);
  co_return co_await replace(name, user);
}

Task<std::optional<User>> Users::get(const std::string& name) const {
  auto row = co_await select_(name).first();
  if (!row) co_return std::nullopt;
  auto& [registered, region, own_phones, own_emails] = *row;
  if (!registered) co_return std::nullopt;
  co_return User{std::move(region), std::move(own_phones), std::move(own_emails)};
}

Task<> Users::erase(const std::string& name) const {
  co_await replace(name, std::nullopt);
}

// If only part of it arrives, a repeat makes it whole, because it lists every identifier again.
Task<bool> Users::replace(const std::string& name, const std::optional<User>& user) const {
  const User stored = user.value_or(User());
  const std::set<std::string> identifiers = identifiers_of(stored);
  const std::optional<Claims> before =
      co_await select_claims_({&name, 1}).first({.token = net::token_of(name)});
  net::WriteTime time = database_.write_time();
  std::vector<net::BoundWrite> writes;
  writes.push_back(update_(user ? 0 : ttl_of(erased_lifetime), user.has_value(), stored.region, stored.phones,
                           stored.emails, identifiers, name));
  for (const std::string& identifier : identifiers) writes.push_back(list_(identifier, name));
  if (before) {
    // The step varies, so that two writers who read the same row do not choose the same timestamp.
    time = std::max(time, before->time + net::WriteTime::duration(1) + time.time_since_epoch() % 1000);
    for (const std::string& identifier : before->identifiers) {
      if (!identifiers.contains(identifier)) writes.push_back(unlist_(identifier, name));
    }
  }
  co_await write_together(database_, std::move(writes), {.timestamp = time});
  co_return !before || !before->registered;
}

// Two changes of one user at once may strand a directory row, so the user's own row has the last word.
Task<Users::Owners> Users::owners(std::set<std::string> identifiers) const {
  const std::vector<Listed> listed =
      co_await select_each(database_, select_listed_, {identifiers.begin(), identifiers.end()});
  std::set<std::string> names;
  for (const Listed& row : listed) names.insert(row.user);
  std::map<std::string, Claims> claims;
  for (const Claims& own : co_await select_each(database_, select_claims_, {names.begin(), names.end()}))
    claims.emplace(own.user, own);

  Owners owners;
  for (const Listed& row : listed) {
    const auto found = claims.find(row.user);
    if (found == claims.end()) continue;
    if (found->second.identifiers.contains(row.identifier)) {
      owners[row.identifier].push_back(row.user);
    } else if (found->second.time > row.time) {
      co_await unlist_(row.identifier, row.user).run({.timestamp = row.time});
    }
  }
  co_return owners;
}

}  // namespace onehop::store::contacts
