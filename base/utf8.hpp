#pragma once

#include <string_view>

#include <boost/locale/utf.hpp>

namespace onehop {

inline bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* at = text.begin(); at != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return false;
  }
  return true;
}

}  // namespace onehop
