#pragma once

#include <string_view>

namespace onehop::http {

// RFC 9110, 8.8.3.2: only the weak comparison lets W/"x" match "x".
enum class Comparison { strong, weak };

// Whether the value of an If-Match or If-None-Match header names the strong entity tag `tag`, which is given
// without its quotes. "*" names every tag, and a malformed list none.
bool etag_list_matches(std::string_view list, std::string_view tag, Comparison comparison);

}  // namespace onehop::http
