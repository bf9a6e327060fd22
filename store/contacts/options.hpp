#pragma once

#include <map>
#include <string>
#include <vector>

#include "onehop/async/task.hpp"

namespace onehop::store::contacts {

// The legacy table. With no URL there is none.
struct SqlOptions {
  std::string url{};  // may hold a password
  std::string table = "contacts";
  // By "id", "user" or a contact's field. Where a list is empty or missing, the default applies.
  std::map<std::string, std::vector<std::string>, std::less<>> columns{};
  std::size_t connections = 4;  // for each thread
};

struct Options {
  std::size_t max_per_user = 50'000;
  Duration change_retention = std::chrono::days(90);
  SqlOptions sql{};
};

}  // namespace onehop::store::contacts
