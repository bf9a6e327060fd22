#include "onehop/http/range.hpp"

#include <charconv>
#include <limits>

#include "onehop/http/text.hpp"

namespace onehop::http {
namespace {

// A number that is too large, or absent, lies past the end of any content.
std::uint64_t position(std::string_view digits) {
  auto value = std::numeric_limits<std::uint64_t>::max();
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

// Lists may have empty elements, and white space around their commas.
std::string_view trim_list(std::string_view list) {
  list = trim_front(list, ", \t");
  return list.substr(0, list.find_last_not_of(", \t") + 1);
}

}  // namespace

Selection select_range(std::string_view header, std::uint64_t size) {
  using enum Selection::Kind;
  const Selection ignored{whole, {0, size}};
  if (!equal_ignoring_case(take_until(header, '='), "bytes")) return ignored;

  const std::string_view spec = trim_list(header);
  const std::size_t dash = spec.find('-');
  if (dash == std::string_view::npos) return ignored;
  const std::string_view first = spec.substr(0, dash);
  const std::string_view last = spec.substr(dash + 1);

  if (first.empty() && is_digits(last)) {
    if (position(last) == 0) return {unsatisfiable, {}};
    // The end of empty content is satisfiable, but Content-Range has no way to name it.
    if (size == 0) return ignored;
    const std::uint64_t length = std::min(position(last), size);
    return {part, {size - length, length}};
  }

  if (!is_digits(first) || !(last.empty() || is_digits(last))) return ignored;
  const std::uint64_t from = position(first);
  const std::uint64_t to = position(last);
  if (to < from) return ignored;
  if (from >= size) return {unsatisfiable, {}};
  return {part, {from, std::min(to, size - 1) - from + 1}};
}

}  // namespace onehop::http
