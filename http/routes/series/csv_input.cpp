#include <charconv>

#include <absl/strings/ascii.h>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include "onehop/base/utf8.hpp"
#include "onehop/http/problem.hpp"
#include "onehop/http/routes/series/csv_layout.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/http/routes/series/times.hpp"

namespace onehop::http {
namespace {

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
  CsvReader(const csv::Layout& layout, absl::TimeZone zone, const series::Batch& batch)
      : layout_(layout), splitter_(layout.delimiter), zone_(zone), batch_(batch) {}

  series::Points read(std::string_view text) {
    while (!text.empty()) {
      ++line_;
      split(csv::take_line(text));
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
    if (line.size() > csv::longest_line) refuse(fmt::format("it is longer than {} bytes", csv::longest_line));
    if (line.find('\0') != std::string_view::npos) refuse("it is not text; save the file as UTF-8");
    if (!splitter_.split(line, cells_)) refuse("its quotes do not pair up");
  }

  // A cell too many may be the rest of a number with a comma in it.
  void keep_columns(const csv::Columns& columns) {
    const std::size_t needed = std::max(columns.time, columns.value) + 1;
    while (columns.count == needed && cells_.size() > needed && cells_.back().empty()) cells_.pop_back();
    if (cells_.size() > columns.count || cells_.size() < needed)
      refuse(fmt::format("it has {} cells, and the header {}", cells_.size(), columns.count));
    csv::Cells kept{std::exchange(cells_[columns.time], {}), std::exchange(cells_[columns.value], {})};
    if (!std::ranges::all_of(cells_, &std::string::empty)) has_other_cells_ = true;
    cells_ = std::move(kept);
  }

  // The empty cells at either end, which spreadsheets add.
  void drop_margins() {
    while (cells_.back().empty()) cells_.pop_back();
    cells_.erase(cells_.begin(), std::ranges::find_if_not(cells_, &std::string::empty));
  }

  // A title or the columns' names. A line that has a number where the value belongs is never taken for one.
  bool is_heading() {
    if (!points_.empty() || csv::starts_with_digit(cells_[0]) ||
        (cells_.size() > 1 && csv::starts_with_digit(cells_[1])))
      return false;
    return ++headings_ <= csv::most_header_rows;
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
    if (layout_.columns && !times_.insert(points_.back().time).second && has_other_cells_)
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

  csv::Layout layout_;
  csv::Splitter splitter_;
  absl::TimeZone zone_;
  const series::Batch& batch_;
  std::size_t line_ = 0;
  std::size_t headings_ = 0;
  std::optional<char> decimal_mark_;
  bool has_other_cells_ = false;
  bool mark_is_certain_ = false;
  std::optional<std::size_t> doubtful_line_;  // the first with a mark
  csv::Cells cells_;
  series::Points points_;
  boost::unordered_flat_set<series::Time> times_;  // only if a header names the columns
};

}  // namespace

series::Points parse_csv_points(std::string_view body, std::string_view zone, const series::Batch& batch) {
  body = without_bom(body);
  return CsvReader(csv::find_layout(body), load_zone(zone), batch).read(body);
}

}  // namespace onehop::http
