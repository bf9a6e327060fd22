// How a CSV file of points is laid out: its lines, its cells, and the columns that matter.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <csv.h>

namespace onehop::http::csv {

inline constexpr std::size_t longest_line = 4096;
inline constexpr std::size_t most_header_rows = 20;

using Cells = std::vector<std::string>;

std::string_view take_line(std::string_view& text);
// After any quote, sign and empty cells.
bool starts_with_digit(std::string_view text);

class Splitter {
 public:
  explicit Splitter(char delimiter);
  Splitter(const Splitter&) = delete;
  Splitter& operator=(const Splitter&) = delete;
  ~Splitter() { csv_free(&parser_); }

  // False if the line's quotes do not pair up. It is then of no more use.
  bool split(std::string_view line, Cells& cells);

 private:
  csv_parser parser_{};
};

// Where a header puts the time and the value.
struct Columns {
  std::size_t time;
  std::size_t value;
  std::size_t count;
};

struct Layout {
  char delimiter = ',';
  std::optional<Columns> columns{};
  std::size_t header_line = 0;  // if it has columns
};

Layout find_layout(std::string_view text);

}  // namespace onehop::http::csv
