#include "onehop/store/mail/parts.hpp"

#include <cstring>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "onehop/base/utf8.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::mail {
namespace {

constexpr auto none = std::string_view::npos;

void check_limit(std::size_t count, std::size_t limit, std::string_view what) {
  if (count > limit)
    throw Error(Failure::too_large, fmt::format("the message has more than {} {}", limit, what));
}

// With its ending.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

bool is_empty_line(std::string_view line) {
  return line.find_first_not_of("\r\n") == none;
}

bool starts_with_field(std::string_view text) {
  const auto in_name = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; };
  const std::size_t length = std::ranges::find_if_not(text, in_name) - text.begin();
  const std::size_t colon = text.find_first_not_of(" \t", length);
  return length > 0 && colon != none && text[colon] == ':';
}

// Leaves the body. If it does not begin as a header does, it is all body.
std::string_view take_header(std::string_view& entity) {
  const std::string_view whole = entity;
  if (!starts_with_field(whole)) {
    if (!is_empty_line(take_line(entity))) entity = whole;
    return {};
  }
  std::size_t length = 0;
  for (std::string_view line; length <= most_header_bytes && !is_empty_line(line = take_line(entity));)
    length += line.size();
  return whole.substr(0, length);
}

// GMime searches the rest of a field for the end of each encoded word (RFC 2047), even if there is none.
std::size_t unclosed_words(std::string_view header) {
  std::size_t count = 0;
  bool open = false;
  for (std::size_t mark = header.find('?', 1); mark != none; mark = header.find('?', mark + 1)) {
    if (header.substr(mark).starts_with("?=")) {
      open = false;
    } else if (header[mark - 1] == '=' && std::exchange(open, true)) {
      ++count;
    }
  }
  return count;
}

struct Delimiter {
  std::string_view before;  // without the line ending that belongs to the delimiter
  std::string_view after;
  bool closing;
};

// From the first line that starts with `opening`, less its leading line feed. Empty if there is none.
std::string_view skip_to_line(std::string_view text, std::string_view opening) {
  if (text.starts_with(opening.substr(1))) return text;
  const auto* found =
      static_cast<const char*>(::memmem(text.data(), text.size(), opening.data(), opening.size()));
  return text.substr(found == nullptr ? text.size() : found + 1 - text.data());
}

// `opening` is a line feed, two dashes and the boundary (RFC 2046, 5.1.1).
std::optional<Delimiter> find_delimiter(std::string_view text, std::string_view opening) {
  for (std::string_view rest = text; !(rest = skip_to_line(rest, opening)).empty();) {
    std::string_view before = text.substr(0, text.size() - rest.size());
    rest.remove_prefix(opening.size() - 1);
    const std::string_view line = take_line(rest);
    const bool closing = line.starts_with("--");
    if (line.find_first_not_of(" \t\r\n", closing ? 2 : 0) != none) continue;
    for (const char ending : {'\n', '\r'}) before.remove_suffix(before.ends_with(ending) ? 1 : 0);
    return Delimiter{before, rest, closing};
  }
  return std::nullopt;
}

class Finder {
 public:
  Parts run(std::string_view message) && {
    visit(message, "text/plain", 0);
    return std::move(parts_);
  }

 private:
  void visit(std::string_view entity, std::string_view default_type, std::size_t depth) {
    check_limit(depth, deepest_nesting, "levels of nesting");
    if (depth > 0) check_limit(++part_count_, most_parts, "parts");
    const std::string_view fields = take_header(entity);
    check_limit(header_bytes_ += fields.size(), most_header_bytes, "bytes of headers");
    check_limit(unclosed_words(fields), most_unclosed_words, "unclosed encoded words in a header");

    PartHeader header = parse_header(fields, depth == 0 ? &parts_.envelope : nullptr);
    if (!header.type) header.type = default_type;
    if (header.type->starts_with("multipart/")) {
      if (header.boundary && visit_children(entity, header, depth)) return;
      header.type = "text/plain";
    }
    parts_.leaves.push_back({std::move(header), entity});
  }

  // False if the boundary is nowhere. Without a closing delimiter, the last child runs to the end.
  bool visit_children(std::string_view body, const PartHeader& header, std::size_t depth) {
    const std::string opening = "\n--" + *header.boundary;
    const std::string_view default_type = header.type == "multipart/digest" ? "message/rfc822" : "text/plain";
    std::optional<Delimiter> delimiter = find_delimiter(body, opening);
    if (!delimiter) return false;
    while (delimiter && !delimiter->closing && !delimiter->after.empty()) {
      const std::string_view rest = delimiter->after;
      delimiter = find_delimiter(rest, opening);
      visit(delimiter ? delimiter->before : rest, default_type, depth + 1);
    }
    return true;
  }

  Parts parts_;
  std::size_t part_count_ = 0;
  std::size_t header_bytes_ = 0;
};

}  // namespace

Parts find_parts(std::string_view message) {
  // What editors and mbox files put in front of a message.
  message = without_bom(message);
  if (message.starts_with("From ") && !starts_with_field(message)) take_line(message);
  return Finder().run(message);
}

}  // namespace onehop::store::mail
