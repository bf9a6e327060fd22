#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "onehop/http/exchange.hpp"
#include "onehop/http/range.hpp"

namespace onehop::http {

// Stored bytes that never change.
struct Content {
  std::uint64_t size = 0;
  std::string_view etag;  // strong, without its quotes
  std::string_view type = "application/octet-stream";
};

// Begins the reply to a GET or HEAD, obeying If-Match, If-None-Match, If-Range and Range (RFC 9110, 13.2.2).
// Gives the bytes that the handler must now write. If there are none (HEAD, 304, 412, 416, empty content),
// the reply is complete and the handler just returns.
std::optional<ByteRange> begin_content(Exchange& exchange, const Content& content);

}  // namespace onehop::http
