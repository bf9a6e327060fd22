#include "onehop/http/etag.hpp"

#include "onehop/http/text.hpp"

namespace onehop::http {

bool etag_list_matches(std::string_view list, std::string_view tag, Comparison comparison) {
  if (list == "*") return true;
  bool matched = false;
  // A tag may hold commas, so the list cannot be split first.
  for (list = trim_front(list, ", \t"); !list.empty(); list = trim_front(list, ", \t")) {
    const bool weak = list.starts_with("W/");
    if (weak) list.remove_prefix(2);
    const std::size_t closing = list.find('"', 1);
    if (!list.starts_with('"') || closing == std::string_view::npos) return false;
    if (list.substr(1, closing - 1) == tag && (!weak || comparison == Comparison::weak)) matched = true;
    list = trim_front(list.substr(closing + 1), " \t");
    if (!list.empty() && !list.starts_with(',')) return false;
  }
  return matched;
}

}  // namespace onehop::http
