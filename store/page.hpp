#pragma once

#include <optional>
#include <string>
#include <vector>

namespace onehop::store {

struct PageRequest {
  std::size_t limit = 100;
  std::optional<std::string> cursor{};
};

// A page may be short, or even empty. Only the absence of `next` ends a list.
template <class Item>
struct Page {
  std::vector<Item> items{};
  std::optional<std::string> next{};
};

}  // namespace onehop::store
