#pragma once

#include <cstdint>
#include <string_view>

namespace onehop::http {

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

struct Selection {
  enum class Kind { whole, part, unsatisfiable };
  Kind kind = Kind::whole;
  ByteRange range;

  friend bool operator==(const Selection&, const Selection&) = default;
};

// What a Range header asks of `size` bytes (RFC 9110, 14.2). A server may ignore the header, and here it does
// when the header is malformed, has another unit or names several ranges.
Selection select_range(std::string_view header, std::uint64_t size);

}  // namespace onehop::http
