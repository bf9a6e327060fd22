#pragma once

#include <string_view>

#include <boost/locale/utf.hpp>

namespace onehop {

// Some editors, and PowerShell, start a file with a byte order mark.
inline std::string_view without_bom(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

inline bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* at = text.begin(); at != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(at, text.end()))) return false;
  }
  return true;
}

}  // namespace onehop
