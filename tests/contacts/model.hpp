// Address books in a map, with tables of what each name and number means, and a phone that syncs each.
#pragma once

#include "contacts/support.hpp"

namespace onehop::store::contacts {

class Model {
 public:
  Model(Peer& first, Peer& second) : peers_{&first, &second} {
    for (const string& user : users_) register_user(user);
  }

  void run(std::size_t steps) {
    for (std::size_t step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      const string& user = pick(users_);
      change(user);
      if (roll(3) == 0) sync_a_page(user);
      if (roll(4) == 0) check_search(user);
      if (roll(20) == 0) check_matches(user);
    }
    for (const string& user : users_) {
      while (sync_a_page(user)) {
      }
      EXPECT_EQ(phones_[user].book, books_[user]);
      for (const auto& [id, contact] : books_[user]) EXPECT_EQ(peer().get(user, id), contact);
    }
  }

 private:
  using Book = std::map<ContactId, Contact>;
  struct Phone {
    Book book;
    std::optional<string> since;
  };
  struct Number {
    string typed, in_france, in_britain;  // empty where it cannot be understood
  };

  inline static const std::vector<std::pair<string, string>> names{
      {"John", "john"},       {"john", "john"},
      {"Jóhanna", "johanna"}, {"Bjørn", "bjorn"},
      {"Łukasz", "lukasz"},   {"Straße", "strasse"},
      {"Ζωή", "ζωη"},         {string(70, 'J') + "o", string(70, 'j') + "o"}};
  inline static const std::vector<string> prefixes{"j",      "jo", "john", "bjo",          "luk",
                                                   "strass", "ζω", "x",    string(71, 'j')};
  inline static const std::vector<Number> numbers{{"06 12 34 56 78", "+33612345678", "+44612345678"},
                                                  {"+33 6 12 34 56 78", "+33612345678", "+33612345678"},
                                                  {"0033612345678 ext. 4", "+33612345678", "+33612345678"},
                                                  {"07 99 99 56 78", "+33799995678", "+44799995678"},
                                                  {"+44 20 7946 0958", "+442079460958", "+442079460958"},
                                                  {"020 7946 0958", "", "+442079460958"},
                                                  {"ask Bob", "", ""}};
  inline static const std::vector<std::pair<string, string>> addresses{
      {"Ana@Example.org", "ana@example.org"}, {"ana@example.org", "ana@example.org"}, {"BO@x.fr", "bo@x.fr"}};
  inline static const std::vector<string> groups{"work", "Work", "family"};

  std::size_t roll(std::size_t sides) { return random_() % sides; }
  template <class T>
  const T& pick(const std::vector<T>& items) {
    return items[roll(items.size())];
  }
  Peer& peer() { return *peers_[roll(2)]; }

  string any_text(Field field) {
    if (field == first_name || field == last_name) return pick(names).first;
    if (field == phones) return pick(numbers).typed;
    if (field == emails) return pick(addresses).first;
    if (field == birthday) return fmt::format("19{}-02-28", 10 + roll(90));
    return field == linked_user ? pick(users_) : pick(groups);
  }
  Values any_values(Field field) {
    Values values(roll(fields[field].is_list ? 4 : 2));
    for (string& text : values) text = any_text(field);
    return values;
  }

  void register_user(const string& user) {
    registered_[user] = {roll(2) == 0 ? "FR" : "GB", any_values(phones), any_values(emails)};
    Peer& writer = peer();
    writer.loop.run(writer.store.users().put(user, registered_[user]));
  }

  void change(const string& user) {
    Book& book = books_[user];
    const std::size_t choice = roll(100);
    if (choice < 30 || book.empty()) return import(user, choice < 5 ? 1 + roll(12) : 1);
    Contact& chosen = std::next(book.begin(), static_cast<std::ptrdiff_t>(roll(book.size())))->second;
    if (choice < 72) {
      const Field field = fields[roll(fields.size())].field;
      chosen[field] = any_values(field);
      const Contact told = peer().set(user, chosen.id, field, chosen[field]);
      chosen.modified = told.modified;
      EXPECT_EQ(told, chosen);
    } else if (choice < 95) {
      const ContactId id = chosen.id;
      peer().erase(user, id);
      book.erase(id);
      EXPECT_EQ(peer().get(user, id), std::nullopt);
    } else {
      if (Peer& eraser = peer(); choice == 99) {
        eraser.loop.run(eraser.store.erase_user(user));
        book.clear();
      }
      register_user(user);
    }
  }

  void import(const string& user, std::size_t count) {
    std::vector<Contact> contacts(count);
    for (Contact& contact : contacts) {
      for (const FieldInfo& info : fields) contact[info.field] = any_values(info.field);
    }
    Peer& writer = peer();
    const std::vector<Contact> told = writer.loop.run(writer.store.create(user, contacts));
    for (std::size_t i = 0; i < count; ++i) {
      EXPECT_EQ(told.at(i).values, contacts[i].values);
      EXPECT_TRUE(books_[user].emplace(told[i].id, told[i]).second);
    }
  }

  // Whether there is more. Writes come between the pages.
  bool sync_a_page(const string& user) {
    Phone& phone = phones_[user];
    if (roll(50) == 0) phone = {};
    Peer& reader = peer();
    const Feed feed = reader.loop.run(reader.store.changes(user, {1 + roll(12), phone.since}));
    for (const auto& [id, contact] : feed.page.items) {
      contact ? void(phone.book[id] = *contact) : void(phone.book.erase(id));
    }
    phone.since = feed.since;
    if (!feed.page.next) EXPECT_EQ(phone.book, books_[user]);
    return feed.page.next.has_value();
  }

  string meaning(const string& user, const string& typed) {
    const auto address = std::ranges::find(addresses, typed, &std::pair<string, string>::first);
    if (address != addresses.end()) return address->second;
    const Number& number = *std::ranges::find(numbers, typed, &Number::typed);
    return registered_[user].region == "FR" ? number.in_france : number.in_britain;
  }
  std::set<string> meanings(const string& user, const Values& some, const Values& others) {
    std::set<string> all;
    for (const Values* values : {&some, &others}) {
      for (const string& typed : *values) all.insert(meaning(user, typed));
    }
    all.erase("");
    return all;
  }

  bool passes(const string& user, const Contact& contact, const Filter& filter) {
    const auto has = [&](Field field, const string& text) {
      return std::ranges::count(contact[field], text) > 0;
    };
    const auto named = [&](const auto& name) {
      return name.second.starts_with(filter.name) &&
             (has(first_name, name.first) || has(last_name, name.first));
    };
    return (filter.name.empty() || std::ranges::any_of(names, named)) &&
           (filter.profile.empty() || has(profiles, filter.profile)) &&
           (filter.linked_user.empty() || has(linked_user, filter.linked_user)) &&
           (filter.identifier.empty() || has(phones, filter.identifier) ||
            meanings(user, contact[phones], contact[emails]).contains(meaning(user, filter.identifier)));
  }

  void check_search(const string& user) {
    const auto maybe = [this](const string& text) { return roll(3) == 0 ? text : ""; };
    const Filter filter{maybe(pick(prefixes)), maybe(any_text(roll(3) == 0 ? emails : phones)),
                        maybe(pick(groups)), maybe(pick(users_))};
    std::vector<Contact> expected;
    for (const auto& [id, contact] : books_[user]) {
      if (passes(user, contact, filter)) expected.push_back(contact);
    }
    const std::vector<Contact> found = peer().list(user, filter);
    EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected))
        << filter.name << '/' << filter.identifier;
    EXPECT_EQ(peer().list(user, filter, 1 + roll(7)), found);
  }

  void check_matches(const string& user) {
    std::vector<std::pair<Contact, string>> expected, found;
    for (const auto& [id, contact] : books_[user]) {
      const std::set<string> known = meanings(user, contact[phones], contact[emails]);
      for (const auto& [other, own] : registered_) {
        if (std::ranges::any_of(meanings(other, own.phones, own.emails),
                                [&](const string& i) { return known.contains(i); }))
          expected.emplace_back(contact, other);
      }
    }
    Peer& reader = peer();
    for (const Match& match : reader.all_pages(
             1 + roll(20), [&](const PageRequest& request) { return reader.store.matches(user, request); }))
      found.emplace_back(match.contact, match.user);
    EXPECT_EQ(found, expected);
  }

  std::mt19937_64 random_{9};
  std::array<Peer*, 2> peers_;
  std::vector<string> users_{"ana", "bo", "zoë"};
  std::map<string, User> registered_;
  std::map<string, Book> books_;
  std::map<string, Phone> phones_;
};

}  // namespace onehop::store::contacts
