#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "onehop/http/text.hpp"

namespace onehop::http {

// A header field or a parameter.
struct Field {
  std::string_view name;
  std::string_view value;
};

inline std::optional<std::string_view> value_of(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) return std::nullopt;
  return found->value;
}

// The head of a request, as views into the buffer that it was read into.
struct Request {
  std::string_view method;
  std::string_view target;               // path and query, still percent-encoded
  std::optional<std::string_view> host;  // only HTTP/1.0 may leave it out
  std::vector<Field> headers;            // repeated fields are joined with commas
  std::optional<std::uint64_t> content_length;
  bool chunked = false;
  bool expects_continue = false;
  bool keep_alive = false;
  bool http_1_0 = false;

  // `name` is in any case.
  std::optional<std::string_view> header(std::string_view name) const {
    for (const Field& field : headers) {
      if (equal_ignoring_case(field.name, name)) return field.value;
    }
    return std::nullopt;
  }
};

}  // namespace onehop::http
