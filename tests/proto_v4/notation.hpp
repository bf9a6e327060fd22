#pragma once

#include <string>
#include <string_view>

#include "onehop/base/bytes.hpp"

namespace onehop::test {

// Expected bytes, spelt without the code under test: pairs of hex digits, 'quoted text', and spaces to taste.
inline std::string wire(std::string_view notation) {
  std::string bytes;
  for (std::size_t at = 0; at < notation.size();) {
    if (notation[at] == ' ') {
      ++at;
    } else if (notation[at] == '\'') {
      const std::size_t end = notation.find('\'', at + 1);
      bytes += notation.substr(at + 1, end - at - 1);
      at = end + 1;
    } else {
      bytes += from_hex(notation.substr(at, 2)).value();
      at += 2;
    }
  }
  return bytes;
}

}  // namespace onehop::test
