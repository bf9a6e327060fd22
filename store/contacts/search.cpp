#include "onehop/store/contacts/search.hpp"

#include "onehop/store/contacts/matching.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t longest_key = 64;  // Cursors hold one.
constexpr std::size_t largest_slice = 2 << 20;

constexpr std::pair<Field, Lookup> filed_fields[] = {
    {first_name, Lookup::by_name},         {last_name, Lookup::by_name},    {profiles, Lookup::by_profile},
    {linked_user, Lookup::by_linked_user}, {phones, Lookup::by_identifier}, {emails, Lookup::by_identifier}};

std::string key_for(Lookup lookup, const std::string& text) {
  const std::string key = lookup == Lookup::by_name         ? fold_name(text)
                          : lookup == Lookup::by_identifier ? identifier_key(text)
                                                            : text;
  return key.substr(0, longest_key);
}

}  // namespace

std::set<LookupKey> keys_of(const Contact& contact) {
  std::set<LookupKey> keys{{Lookup::by_user, ""}};
  for (const auto& [field, lookup] : filed_fields) {
    for (const std::string& text : contact[field]) keys.insert({lookup, key_for(lookup, text)});
  }
  return keys;
}

Search::Search(const Filter& filter, std::string region) : region_(std::move(region)) {
  for (const auto& [lookup, given] : {std::pair{Lookup::by_name, filter.name},
                                      {Lookup::by_profile, filter.profile},
                                      {Lookup::by_linked_user, filter.linked_user},
                                      {Lookup::by_identifier, filter.identifier}}) {
    if (!given.empty()) conditions_.push_back({lookup, given, comparable(lookup, given)});
  }
}

std::string Search::first_key() const {
  return key_for(lookup(), conditions_.back().given);
}

// No UTF-8 holds the byte FF.
std::string Search::end_key() const {
  return first_key() + (lookup() == Lookup::by_name ? '\xFF' : '\0');
}

std::optional<Position> Search::place(const Contact& contact) const {
  std::optional<std::string> key;
  for (const Condition& condition : conditions_) {
    key = passing_key(condition, contact);
    if (!key) return std::nullopt;
  }
  return Position{std::move(*key), contact.id};
}

std::string Search::comparable(Lookup lookup, const std::string& text) const {
  if (lookup == Lookup::by_name) return fold_name(text);
  return lookup == Lookup::by_identifier ? normalise(text, region_).value_or(text) : text;
}

std::optional<std::string> Search::passing_key(const Condition& condition, const Contact& contact) const {
  if (condition.lookup == Lookup::by_user) return "";
  std::optional<std::string> least;
  for (const auto& [field, lookup] : filed_fields) {
    if (lookup != condition.lookup) continue;
    for (const std::string& text : contact[field]) {
      const std::string ours = comparable(lookup, text);
      if (lookup == Lookup::by_name ? !ours.starts_with(condition.wanted) : ours != condition.wanted)
        continue;
      if (std::string key = key_for(lookup, text); !least || key < *least) least = std::move(key);
    }
  }
  return least;
}

bool Slice::take(const Position& position, Contact contact, std::size_t limit) {
  if (contacts.size() == limit || bytes >= largest_slice) {
    next = position;
    return false;
  }
  for (const Values& values : contact.values) {
    for (const std::string& text : values) bytes += text.size();
  }
  contacts.push_back(std::move(contact));
  return true;
}

}  // namespace onehop::store::contacts
