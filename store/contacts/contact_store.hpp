#pragma once

#include "onehop/store/contacts/cursor.hpp"
#include "onehop/store/contacts/stores.hpp"
#include "onehop/store/contacts/turns.hpp"
#include "onehop/store/contacts/users.hpp"
#include "onehop/store/page.hpp"

namespace onehop::store::contacts {

inline constexpr std::size_t largest_import = 10'000;

struct FeedItem {
  ContactId id;
  std::optional<Contact> contact;  // as it is now; none if it has been deleted
};

struct Feed {
  Page<FeedItem> page{};
  std::string since{};  // equal to `next`, where there is one
};

struct Match {
  Contact contact;
  std::string user;
};

// Users' address books, which behave the same in every phase of a migration. A user's name must have passed
// is_user_name().
class ContactStore {
 public:
  ContactStore(Database& database, Options options)
      : database_(database), stores_(database, std::move(options)), turns_(database.session.executor()) {}

  const Users& users() const { return users_; }
  // With all of their contacts.
  Task<> erase_user(std::string user);

  // All or none. Gives them with their ids and times.
  Task<std::vector<Contact>> create(std::string user, std::vector<Contact> contacts);
  Task<std::optional<Contact>> get(std::string user, ContactId id);
  // Changes or deletes a contact, as `revise` says, with no other write in between. Nothing if it is absent.
  Task<std::optional<Edit>> revise(std::string user, ContactId id, Request::Revise revise);

  Task<Page<Contact>> list(std::string user, Filter filter, PageRequest request);
  // The cursor is a `since`. Without one, the feed starts with every contact.
  Task<Feed> changes(std::string user, PageRequest request);
  // Contacts who are registered users: one match for each pair.
  Task<Page<Match>> matches(std::string user, PageRequest request);

  auto cpu_pool() const { return database_.instance.cpu_pool.get_executor(); }

 private:
  Task<std::vector<Edit>> write(const std::string& user, const Request& request);
  Task<std::string> region_of(const std::string& user) const;
  Task<bool> read_changes(Source& source, const std::string& user, Cursor& cursor, std::size_t limit,
                          std::vector<FeedItem>& items);

  Database& database_;
  Stores stores_;
  Users users_{database_};
  Turns turns_;
};

}  // namespace onehop::store::contacts
