#include "onehop/store/contacts/users.hpp"

#include "onehop/store/contacts/matching.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

// The old and the new directory rows must fit one logged batch.
constexpr std::size_t largest_user = 4 << 10;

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

}  // namespace

Task<bool> Users::put(const std::string& name, const User& user) const {
  check(user);
  std::set<std::string> identifiers;
  for (const Values* typed : {&user.phones, &user.emails}) {
    for (const std::string& text : *typed) {
      if (auto identifier = normalise(text, user.region)) identifiers.insert(std::move(*identifier));
    }
  }
  return replace(name, update_(user.region, user.phones, user.emails, identifiers, name), identifiers);
}

Task<std::optional<User>> Users::get(const std::string& name) const {
  return select_(name).first();
}

Task<> Users::erase(const std::string& name) const {
  co_await replace(name, delete_(name), {});
}

Task<bool> Users::replace(const std::string& name, net::BoundWrite write,
                          std::set<std::string> identifiers) const {
  const std::optional<Claims> before = co_await select_claims_(name).first();
  net::WriteTime time = database_.write_time();
  net::Batch batch(cql::BatchType::logged);
  batch.add(std::move(write));
  for (const std::string& identifier : identifiers) batch.add(list_(identifier, name));
  if (before) {
    // The step varies, so that two writers who read the same row do not choose the same timestamp.
    time = std::max(time, before->time + net::WriteTime::duration(1) + time.time_since_epoch() % 1000);
    for (const std::string& identifier : before->identifiers) {
      if (!identifiers.contains(identifier)) batch.add(unlist_(identifier, name));
    }
  }
  co_await std::move(batch).run({.timestamp = time});
  co_return !before;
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
