#pragma once

#include "onehop/store/contacts/rows.hpp"

namespace onehop::store::contacts {

struct Difference {
  std::set<std::string_view> tables{};
  std::set<LookupKey> keys{};  // of the look-up rows that are wrong
  bool in_sql = true;
};
using Differences = std::map<ContactId, Difference>;

// Of one user, both ways. `also` are ids to look for besides those that either store lists.
Task<Differences> compare(const Rows& rows, const std::string& user, const std::vector<Contact>& expected,
                          std::set<ContactId> also);

}  // namespace onehop::store::contacts
