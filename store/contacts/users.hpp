// Registered users, and the directory from their identifiers back to them. The legacy table has neither, so
// they are in Cassandra in every phase of a migration.
#pragma once

#include <map>
#include <set>

#include "onehop/store/contacts/contact.hpp"
#include "onehop/store/database.hpp"

namespace onehop::store::contacts {

struct User {
  std::string region{};  // empty if unknown
  Values phones{};
  Values emails{};
};

class Users {
 public:
  explicit Users(Database& database) : database_(database) {}

  // Whether the user is new. Throws Error for what cannot be stored.
  Task<bool> put(const std::string& name, const User& user) const;
  Task<std::optional<User>> get(const std::string& name) const;
  Task<> erase(const std::string& name) const;

  // Those who have registered each normalised identifier, for the identifiers that have any.
  using Owners = std::map<std::string, std::vector<std::string>>;
  Task<Owners> owners(std::set<std::string> identifiers) const;

 private:
  struct Listed {
    std::string identifier;
    std::string user;
    net::WriteTime time;
  };
  struct Claims {
    std::string user;
    std::set<std::string> identifiers;
    net::WriteTime time;
    bool registered;
  };

  Task<bool> replace(const std::string& name, const std::optional<User>& user) const;

  Database& database_;
  Query<std::tuple<bool, std::string, Values, Values>(std::string_view)> select_{
      database_, "SELECT registered, region, phones, emails FROM $.contact_users WHERE user = ?"};
  Query<Claims(std::span<const std::string>)> select_claims_{
      database_,
      "SELECT user, identifiers, writetime(registered), registered FROM $.contact_users WHERE user IN ?"};
  Write<std::int32_t, bool, std::string_view, Values, Values, std::set<std::string>, std::string_view>
      update_{database_, R"(
      UPDATE $.contact_users USING TTL ? SET registered = ?, region = ?, phones = ?, emails = ?, identifiers = ?
      WHERE user = ?)"};

  Query<Listed(std::span<const std::string>)> select_listed_{database_, R"(
      SELECT identifier, user, writetime(listed) FROM $.contact_directory
      WHERE identifier IN ? PER PARTITION LIMIT 10)"};
  Write<std::string_view, std::string_view> list_{
      database_, "UPDATE $.contact_directory SET listed = true WHERE identifier = ? AND user = ?"};
  Write<std::string_view, std::string_view> unlist_{
      database_, "DELETE FROM $.contact_directory WHERE identifier = ? AND user = ?"};
};

}  // namespace onehop::store::contacts
