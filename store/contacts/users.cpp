#include "onehop/store/contacts/users.hpp"

#include "onehop/store/contacts/matching.hpp"
#include "onehop/store/contacts/together.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

// The old and the new directory rows must fit one logged batch.
constexpr std::size_t largest_user = 4 << 10;
// An erased user leaves an empty row for a while, whose timestamp the next writer can read and pass.
constexpr std::int32_t erased_seconds = 3600;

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
  const std::optional<Claims> before = co_await select_claims_(name).first();
  net::WriteTime time = database_.write_time();
  std::vector<net::BoundWrite> writes;
  writes.push_back(update_(user ? 0 : erased_seconds, user.has_value(), stored.region, stored.phones,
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
Task<std::vector<std::string>> Users::owners(std::string identifier) const {
  std::vector<std::string> owners;
  for (const auto& [name, listed_at] : co_await select_listed_(identifier).rows()) {
    const std::optional<Claims> claims = co_await select_claims_(name).first();
    if (claims && claims->identifiers.contains(identifier)) {
      owners.push_back(name);
    } else if (claims && claims->time > listed_at) {
      co_await unlist_(identifier, name).run({.timestamp = listed_at});
    }
  }
  co_return owners;
}

}  // namespace onehop::store::contacts
