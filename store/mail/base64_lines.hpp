// Base64 text as its bytes and the layout of its lines, from which the very same text can be made again.
#pragma once

#include <optional>
#include <string>

#include "onehop/proto_v4/wire.hpp"

namespace onehop::store::mail {

struct Unwrapped {
  std::string bytes;
  // For each run of like lines: their number, their width, and the white space that ends each.
  std::string layout;
};

// Nothing if the text is more than base64 and white space, or its layout would be about as large as it is.
std::optional<Unwrapped> unwrap_base64(std::string_view text);

class Base64Wrapper {
 public:
  // `layout` must outlive it.
  explicit Base64Wrapper(std::string_view layout) : runs_(layout) {}

  // Makes the text start at `offset`, before any is wrapped. Gives the offset of the first byte to wrap,
  // which lies beyond the last if only white space is left.
  std::uint64_t seek(std::uint64_t offset);
  // The text for the next bytes.
  std::string wrap(std::string_view bytes, bool last);

 private:
  bool start_run();
  bool start_line();

  cql::Reader runs_;
  std::string carried_;  // bytes that do not fill a group of three
  std::uint32_t lines_left_ = 0;
  std::uint32_t width_ = 0;
  std::string_view ending_;
  std::optional<std::size_t> room_;  // in the line that has been started
  // What lies before the place that was sought: of its group of digits, and of its line's ending.
  std::size_t surplus_digits_ = 0;
  std::size_t surplus_ending_ = 0;
};

}  // namespace onehop::store::mail
