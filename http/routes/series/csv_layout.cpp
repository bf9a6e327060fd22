#include "onehop/http/routes/series/csv_layout.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace onehop::http::csv {
namespace {

constexpr std::string_view delimiters = ",;\t|";

// Nothing unless the header leaves no doubt, and says more than that the value follows the time.
std::optional<Columns> columns_named_in(std::string_view line, char delimiter) {
  Cells names;
  if (!Splitter(delimiter).split(line, names)) return std::nullopt;
  std::vector<std::size_t> times, values;
  bool has_others = false;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string name = absl::AsciiStrToLower(names[column]);
    if (name == "series") return std::nullopt;  // Our own answer for several series.
    if (name == "time" || name == "timestamp" || name == "date" || name == "datetime") {
      times.push_back(column);
    } else if (name == "value") {
      values.push_back(column);
    } else if (!name.empty()) {
      has_others = true;
    }
  }
  if (times.size() != 1 || values.size() != 1) return std::nullopt;
  if (times.front() == 0 && values.front() == 1 && !has_others) return std::nullopt;
  return Columns{times.front(), values.front(), names.size()};
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const auto* end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return line;
}

bool starts_with_digit(std::string_view text) {
  const std::size_t start = text.find_first_not_of("\"-+ \t,;");
  return start != std::string_view::npos && absl::ascii_isdigit(text[start]);
}

Splitter::Splitter(char delimiter) {
  csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser_, delimiter);
  csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
}

bool Splitter::split(std::string_view line, Cells& cells) {
  const auto take_cell = [](void* text, std::size_t size, void* taken) {
    static_cast<Cells*>(taken)->emplace_back(
        absl::StripAsciiWhitespace({static_cast<const char*>(text), size}));
  };
  cells.clear();
  return csv_parse(&parser_, line.data(), line.size(), take_cell, nullptr, &cells) == line.size() &&
         csv_fini(&parser_, take_cell, nullptr, &cells) == 0;
}

// The header says it, or else the first line with data. There a comma after another delimiter is a decimal
// comma.
Layout find_layout(std::string_view text) {
  for (std::size_t number = 1, headings = 0; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    const std::size_t at = line.find_first_of(delimiters);
    if (at == std::string_view::npos) continue;
    if (starts_with_digit(line)) return {line[at]};
    const bool is_blank = std::ranges::none_of(line, absl::ascii_isalpha);
    if (is_blank || line.size() > longest_line || ++headings > most_header_rows) continue;
    for (const char delimiter : delimiters) {
      if (const std::optional<Columns> columns = columns_named_in(line, delimiter))
        return {delimiter, columns, number};
    }
  }
  return {};
}

}  // namespace onehop::http::csv
