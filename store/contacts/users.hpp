// Registered users, and the directory from their identifiers back to them. The legacy table has neither, so
// they are in Cassandra in every phase of a migration.
#pragma once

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

  // Those who have registered a normalised identifier.
  Task<std::vector<std::string>> owners(std::string identifier) const;

 private:
  struct Claims {
    std::set<std::string> identifiers;
    net::WriteTime time;
  };

  Task<bool> replace(const std::string& name, net::BoundWrite write, std::set<std::string> identifiers) const;

  Database& database_;
  Query<User(std::string_view)> select_{database_,
                                        "SELECT region, phones, emails FROM $.contact_users WHERE user = ?"};
  Query<Claims(std::string_view)> select_claims_{
      database_, "SELECT identifiers, writetime(region) FROM $.contact_users WHERE user = ?"};
  Write<std::string_view, Values, Values, std::set<std::string>, std::string_view> update_{
      database_,
      "UPDATE $.contact_users SET region = ?, phones = ?, emails = ?, identifiers = ? WHERE user = ?"};
  Write<std::string_view> delete_{database_, "DELETE FROM $.contact_users WHERE user = ?"};

  Query<std::tuple<std::string, net::WriteTime>(std::string_view)> select_listed_{
      database_, "SELECT user, writetime(listed) FROM $.contact_directory WHERE identifier = ? LIMIT 10"};
  Write<std::string_view, std::string_view> list_{
      database_, "UPDATE $.contact_directory SET listed = true WHERE identifier = ? AND user = ?"};
  Write<std::string_view, std::string_view> unlist_{
      database_, "DELETE FROM $.contact_directory WHERE identifier = ? AND user = ?"};
};

}  // namespace onehop::store::contacts
