#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "onehop/store/index/chores.hpp"

namespace onehop::store::indexes {

inline constexpr std::size_t longest_name = 255;
inline constexpr std::size_t longest_key = 1024;
inline constexpr std::size_t longest_value = 64 << 10;
inline constexpr std::size_t most_keys = 1000;         // in one get or batch
inline constexpr std::size_t largest_batch = 4 << 20;  // bytes of keys and values
inline constexpr std::size_t largest_page = 4 << 20;   // likewise

// A table of pairs.
struct Home {
  std::string keyspace{};  // empty for onehop's own
  std::string table = "index_pairs";

  auto operator<=>(const Home&) const = default;
};

// New indexes go to the home of the longest prefix that their name has.
struct Rule {
  std::string prefix;
  Home home;
};

// Of live pairs.
struct Size {
  std::uint64_t pairs = 0;
  std::uint64_t bytes = 0;
};

// Copies share the chores.
struct Options {
  std::vector<Rule> rules{};
  Size limit{.pairs = 2'000'000, .bytes = std::uint64_t{1} << 30};
  std::shared_ptr<Chores> chores = std::make_shared<Chores>();

  // The share of the limit that is used: an index is full from 1 up.
  double fill(Size size) const {
    return std::max(static_cast<double>(size.pairs) / static_cast<double>(limit.pairs),
                    static_cast<double>(size.bytes) / static_cast<double>(limit.bytes));
  }
};

}  // namespace onehop::store::indexes
