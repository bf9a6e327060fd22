#include "onehop/store/contacts/comparison.hpp"

namespace onehop::store::contacts {

Task<Differences> compare(const Rows& rows, const std::string& user, const std::vector<Contact>& expected,
                          std::set<ContactId> also) {
  std::map<ContactId, std::string> copies;
  std::set<std::pair<LookupKey, ContactId>> missing;
  for (const Contact& contact : expected) {
    copies[contact.id] = contact.pack();
    for (const LookupKey& key : keys_of(contact)) missing.emplace(key, contact.id);
  }
  Differences differences;
  const auto differs = [&](const ContactId& id, std::string_view table) -> Difference& {
    Difference& difference = differences[id];
    difference.tables.insert(table);
    difference.in_sql = copies.contains(id);
    return difference;
  };

  for (std::size_t table = 0; table < lookup_tables.size(); ++table) {
    for (auto pager = rows.scan(user, Lookup(table)); const auto page = co_await pager.next();) {
      for (const Rows::Filed& row : *page) {
        if (row.removed()) continue;
        const LookupKey key{Lookup(table), std::string(row.key)};
        if (missing.erase({key, row.id}) == 0 || copies[row.id] != row.copy)
          differs(row.id, lookup_tables[table]).keys.insert(key);
        also.insert(row.id);
      }
    }
  }
  for (const auto& [key, id] : missing) differs(id, lookup_tables[static_cast<std::size_t>(key.lookup)]);

  for (const Contact& contact : expected) also.insert(contact.id);
  const std::vector<ContactId> ids(also.begin(), also.end());
  for (const Contact& original : co_await rows.originals(user, ids)) {
    if (const auto copy = copies.find(original.id); copy == copies.end() || copy->second != original.pack())
      differs(original.id, "contacts");
    also.erase(original.id);
  }
  for (const ContactId& id : also) {
    if (copies.contains(id)) differs(id, "contacts");
  }
  co_return differences;
}

}  // namespace onehop::store::contacts
