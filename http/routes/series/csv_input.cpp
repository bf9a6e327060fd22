#include <charconv>

#include <absl/strings/ascii.h>
#include <boost/unordered/unordered_flat_set.hpp>
#include <csv.h>
#include <fmt/format.h>

#include "onehop/http/problem.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/http/routes/series/times.hpp"

namespace onehop::http {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr std::size_t most_header_rows = 20;
constexpr std::string_view delimiters = ",;\t|";

using Cells = std::vector<std::string>;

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

class Splitter {
 public:
  explicit Splitter(char delimiter) {
    csv_init(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&parser_, delimiter);
    csv_set_space_func(&parser_, [](unsigned char c) -> int { return c == ' '; });
  }
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // False if the line's quotes do not pair up. It is then of no more use.
  bool split(std::string_view line, Cells& cells) {
    const auto take_cell = [](void* text, std::size_t size, void* taken) {
      static_cast<Cells*>(taken)->emplace_back(
          absl::StripAsciiWhitespace({static_cast<const char*>(text), size}));
    };
    cells.clear();
    return csv_parse(&parser_, line.data(), line.size(), take_cell, nullptr, &cells) == line.size() &&
           csv_fini(&parser_, take_cell, nullptr, &cells) == 0;
  }

 private:
  csv_parser parser_{};
};

// Where a header puts the time and the value.
struct Columns {
  std::size_t time;
  std::size_t value;
  std::size_t count;
  bool has_others;  // with a name
};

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
  return Columns{times.front(), values.front(), names.size(), has_others};
}

struct Layout {
  char delimiter = ',';
  std::optional<Columns> columns{};
  std::size_t header_line = 0;  // if it has columns
};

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

absl::TimeZone load_zone(std::string_view name) {
  absl::TimeZone zone;
  // The library would take a path too, or the machine's own zone.
  const bool plain = !name.empty() && absl::ascii_isupper(name.front()) && name.size() <= 64 &&
                     name.find_first_of(std::string_view(".:\0", 3)) == std::string_view::npos;
  if (plain && absl::LoadTimeZone(std::string(name), &zone)) return zone;
  throw Problem(400, "bad-zone", fmt::format("'{:.64}' is not a time zone such as Europe/Berlin", name));
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Such as 10.844, which much of Europe would read as ten thousand.
bool may_be_grouped(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  return number.size() >= 5 && number.size() <= 7 && number.front() != '0' &&
         number[number.size() - 4] == '.';
}

class CsvReader {
 public:
  CsvReader(const Layout& layout, absl::TimeZone zone, const series::Batch& batch)
      : layout_(layout), splitter_(layout.delimiter), zone_(zone), batch_(batch) {}

  series::Points read(std::string_view text) {
    while (!text.empty()) {
      ++line_;
      split(take_line(text));
      if (std::ranges::all_of(cells_, &std::string::empty)) continue;
      if (layout_.columns && line_ > layout_.header_line) {
        keep_columns(*layout_.columns);
      } else {
        drop_margins();
      }
      if (!is_heading()) read_point();
    }
    if (points_.empty() && headings_ > 1) refuse("no line has a time and a value");
    if (layout_.delimiter == ';' && doubtful_line_ && !mark_is_certain_) {
      line_ = *doubtful_line_;
      refuse("the point in its value may group thousands: write 1234 or 1,234, or put commas between cells");
    }
    return std::move(points_);
  }

 private:
  void split(std::string_view line) {
    if (line.size() > longest_line) refuse(fmt::format("it is longer than {} bytes", longest_line));
    if (line.find('\0') != std::string_view::npos) refuse("it is not text; save the file as UTF-8");
    if (!splitter_.split(line, cells_)) refuse("its quotes do not pair up");
  }

  // A cell too many may be the rest of a number with a comma in it.
  void keep_columns(const Columns& columns) {
    if (cells_.size() > columns.count || cells_.size() <= std::max(columns.time, columns.value))
      refuse(fmt::format("it has {} cells, and the header {}", cells_.size(), columns.count));
    cells_ = {cells_[columns.time], cells_[columns.value]};
  }

  // The empty cells at either end, which spreadsheets add.
  void drop_margins() {
    while (cells_.back().empty()) cells_.pop_back();
    cells_.erase(cells_.begin(), std::ranges::find_if_not(cells_, &std::string::empty));
  }

  // A title or the columns' names. A line that has a number where the value belongs is never taken for one.
  bool is_heading() {
    if (!points_.empty() || starts_with_digit(cells_[0]) ||
        (cells_.size() > 1 && starts_with_digit(cells_[1])))
      return false;
    return ++headings_ <= most_header_rows;
  }

  void read_point() {
    if (cells_.size() != 2) {
      refuse(
          fmt::format("it must have a time and a value, and has {} cells; "
                      "among more, a header must name one 'time' and one 'value'",
                      cells_.size()));
    }
    batch_.check_room(points_.size() + 1);
    points_.push_back({read_time(cells_[0]), read_value(cells_[1])});
    if (layout_.columns && layout_.columns->has_others && !times_.insert(points_.back().time).second)
      refuse("an earlier line has its time, so the other columns may tell series apart: post each by itself");
  }

  series::Time read_time(const std::string& text) const try {
    const series::Time time = parse_time(text, zone_);
    if (!batch_.accepts(time)) refuse(batch_.objection(time));
    return time;
  } catch (const std::invalid_argument& error) {
    refuse(fmt::format("the time '{:.64}' {}", text, error.what()));
  }

  // Where spreadsheets write a decimal comma, they put semicolons between cells.
  double read_value(const std::string& text) {
    std::string plain = text;
    const std::size_t mark = plain.find_first_of(".,");
    if (mark != std::string::npos) {
      if (decimal_mark_.value_or(plain[mark]) != plain[mark])
        refuse(fmt::format("the value '{:.64}' has another decimal mark than those before it", text));
      decimal_mark_ = plain[mark];
      if (!may_be_grouped(text)) mark_is_certain_ = true;
      if (!doubtful_line_) doubtful_line_ = line_;
      if (layout_.delimiter == ';') plain[mark] = '.';
    }
    if (const std::optional<double> value = to_number(plain)) return *value;
    refuse(fmt::format("the value '{:.64}' is not a number such as 1234.5, without units or grouping", text));
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw Problem(400, "bad-point", fmt::format("line {}: {}", line_, fault));
  }

  Layout layout_;
  Splitter splitter_;
  absl::TimeZone zone_;
  const series::Batch& batch_;
  std::size_t line_ = 0;
  std::size_t headings_ = 0;
  std::optional<char> decimal_mark_;
  bool mark_is_certain_ = false;
  std::optional<std::size_t> doubtful_line_;  // the first with a mark
  Cells cells_;
  series::Points points_;
  boost::unordered_flat_set<series::Time> times_;  // only if there are other columns
};

}  // namespace

series::Points parse_csv_points(std::string_view body, std::string_view zone, const series::Batch& batch) {
  if (body.starts_with("\xef\xbb\xbf")) body.remove_prefix(3);
  return CsvReader(find_layout(body), load_zone(zone), batch).read(body);
}

}  // namespace onehop::http
