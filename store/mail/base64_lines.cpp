#include "onehop/store/mail/base64_lines.hpp"

#include <algorithm>
#include <utility>

#include <absl/strings/escaping.h>

namespace onehop::store::mail {
namespace {

constexpr std::string_view white_space = " \t\r\n";
constexpr std::size_t layout_allowance = 256;

struct Run {
  std::uint32_t lines = 0;
  std::uint32_t width = 0;
  std::string_view ending;

  void write(cql::Writer out) const {
    if (lines == 0) return;
    out.number(lines);
    out.number(width);
    out.cell(ending);
  }
};

std::string to_base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

// Decoders forgive stray white space and spare bits, so only encoding again shows that nothing was lost.
// Missing padding is no loss: the layout says where the text ends.
bool encodes_to(std::string_view bytes, std::string_view digits) {
  constexpr std::size_t groups = 4096;
  for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), 3 * groups))) {
    const std::string_view expected = digits.substr(0, 4 * groups);
    if (!to_base64(bytes.substr(0, 3 * groups)).starts_with(expected)) return false;
    digits.remove_prefix(expected.size());
  }
  return digits.empty();
}

}  // namespace

std::optional<Unwrapped> unwrap_base64(std::string_view text) {
  const std::size_t largest_layout = layout_allowance + text.size() / 2;
  Unwrapped result;
  std::string digits;
  digits.reserve(text.size());
  Run run;
  while (!text.empty()) {
    std::size_t width = std::min(text.find('\n'), text.size());
    while (width > 0 && (text[width - 1] == '\r' || text[width - 1] == ' ' || text[width - 1] == '\t'))
      --width;
    const std::string_view ending = text.substr(width, text.find_first_not_of(white_space, width) - width);
    if (width != run.width || ending != run.ending) {
      run.write(cql::Writer(result.layout));
      if (result.layout.size() > largest_layout) return std::nullopt;
      run = {0, static_cast<std::uint32_t>(width), ending};
    }
    ++run.lines;
    digits.append(text.substr(0, width));
    text.remove_prefix(width + ending.size());
  }
  run.write(cql::Writer(result.layout));
  if (!absl::Base64Unescape(digits, &result.bytes) || !encodes_to(result.bytes, digits)) return std::nullopt;
  return result;
}

std::uint64_t Base64Wrapper::seek(std::uint64_t offset) {
  std::uint64_t digits = 0;
  while (lines_left_ == 0 && start_run()) {
    const std::uint64_t line_length = width_ + ending_.size();
    const std::uint64_t passed = std::min<std::uint64_t>(offset / line_length, lines_left_);
    lines_left_ -= static_cast<std::uint32_t>(passed);
    digits += passed * width_;
    offset -= passed * line_length;
  }
  if (start_line()) {
    const std::uint64_t within = std::min<std::uint64_t>(offset, width_);
    *room_ -= within;
    digits += within;
    surplus_ending_ = offset - within;
  }
  surplus_digits_ = digits % 4;
  return digits / 4 * 3;
}

std::string Base64Wrapper::wrap(std::string_view bytes, bool last) {
  carried_ += bytes;
  const std::size_t whole = last ? carried_.size() : carried_.size() / 3 * 3;
  std::string encoded = to_base64(std::string_view(carried_).substr(0, whole));
  carried_.erase(0, whole);
  if (!encoded.empty()) encoded.erase(0, std::exchange(surplus_digits_, 0));

  std::string text;
  text.reserve(encoded.size() + encoded.size() / 16);
  for (std::string_view digits = encoded; room_ || start_line(); room_.reset()) {
    const std::string_view line = digits.substr(0, *room_);
    text += line;
    digits.remove_prefix(line.size());
    *room_ -= line.size();
    if (*room_ > 0) break;
    text += ending_.substr(std::exchange(surplus_ending_, 0));
  }
  return text;
}

bool Base64Wrapper::start_run() {
  if (runs_.rest().empty()) return false;
  lines_left_ = runs_.number<std::uint32_t>();
  width_ = runs_.number<std::uint32_t>();
  ending_ = runs_.cell().value_or("");
  return true;
}

bool Base64Wrapper::start_line() {
  if (lines_left_ == 0 && !start_run()) return false;
  --lines_left_;
  room_ = width_;
  return true;
}

}  // namespace onehop::store::mail
