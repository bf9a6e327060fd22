// The look-up tables: what a contact is filed under in each, and which rows a search wants.
#pragma once

#include <set>

#include "onehop/store/contacts/contact.hpp"

namespace onehop::store::contacts {

// Stored by number. From the one that narrows a search least to the one that narrows it most.
enum class Lookup : std::int8_t { by_user, by_name, by_profile, by_linked_user, by_identifier };
inline constexpr std::array<std::string_view, 5> lookup_tables{
    "contacts_by_user", "contacts_by_name", "contacts_by_profile", "contacts_by_linked_user",
    "contacts_by_identifier"};

struct LookupKey {
  Lookup lookup;
  std::string key;
  auto operator<=>(const LookupKey&) const = default;
};

std::set<LookupKey> keys_of(const Contact& contact);

// A row's place among its user's in a look-up table.
struct Position {
  std::string key{};
  ContactId id{};
  auto operator<=>(const Position&) const = default;
};

// What is empty lets every contact pass.
struct Filter {
  std::string name{};  // how the first or last name starts
  std::string identifier{};
  std::string profile{};
  std::string linked_user{};
};

// A filter as a range of one table. Keys are cut short and phone numbers share them, so the range may hold
// more than the filter wants.
class Search {
 public:
  Search() = default;
  // `region` is that of the user's national numbers.
  Search(const Filter& filter, std::string region);

  Lookup lookup() const { return conditions_.back().lookup; }
  std::string first_key() const;
  std::string end_key() const;

  // Where the contact is listed, if it passes: once, however many of its rows are in the range.
  std::optional<Position> place(const Contact& contact) const;

 private:
  struct Condition {
    Lookup lookup;
    std::string given{};
    std::string wanted{};  // as comparable() gives it
  };

  std::string comparable(Lookup lookup, const std::string& text) const;
  std::optional<std::string> passing_key(const Condition& condition, const Contact& contact) const;

  std::string region_;
  std::vector<Condition> conditions_{{Lookup::by_user}};
};

// Contacts in the order of their places, and the place from which to go on.
struct Slice {
  std::vector<Contact> contacts{};
  std::optional<Position> next{};
  std::size_t bytes = 0;

  // Takes the contact, unless the slice is full. Then it ends before it.
  bool take(const Position& position, Contact contact, std::size_t limit);
};

}  // namespace onehop::store::contacts
