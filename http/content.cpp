#include "onehop/http/content.hpp"

#include <fmt/format.h>

#include "onehop/http/etag.hpp"

namespace onehop::http {
namespace {

// Only GET has ranges. If-Range may hold a date, which matches nothing because content has none.
Selection select(const Exchange& exchange, std::uint64_t size, std::string_view quoted_etag) {
  const auto range = exchange.header("Range");
  if (range && exchange.method() == "GET" &&
      exchange.header("If-Range").value_or(quoted_etag) == quoted_etag) {
    return select_range(*range, size);
  }
  return {Selection::Kind::whole, {0, size}};
}

}  // namespace

std::optional<ByteRange> begin_content(Exchange& exchange, const Content& content) {
  if (const auto tags = exchange.header("If-Match");
      tags && !etag_list_matches(*tags, content.etag, Comparison::strong)) {
    exchange.begin(Problem(412, "precondition-failed", "If-Match does not name this content's ETag"));
    return std::nullopt;
  }

  fmt::memory_buffer buffer;
  for (const std::string_view piece : {{"\""}, content.etag, {"\""}}) buffer.append(piece);
  const std::string_view quoted_etag(buffer.data(), buffer.size());
  exchange.add_header("ETag", quoted_etag);

  if (const auto tags = exchange.header("If-None-Match");
      tags && etag_list_matches(*tags, content.etag, Comparison::weak)) {
    exchange.begin(304, {}, 0);
    return std::nullopt;
  }

  exchange.add_header("Accept-Ranges", "bytes");
  // Stored bytes must never run as a page of this origin, whatever type they claim.
  exchange.add_header("Content-Security-Policy", "sandbox");

  const auto [kind, range] = select(exchange, content.size, quoted_etag);
  switch (kind) {
    case Selection::Kind::whole: exchange.begin(200, content.type, range.length); break;
    case Selection::Kind::part:
      exchange.add_header("Content-Range", fmt::format("bytes {}-{}/{}", range.offset,
                                                       range.offset + range.length - 1, content.size));
      exchange.begin(206, content.type, range.length);
      break;
    case Selection::Kind::unsatisfiable:
      exchange.add_header("Content-Range", fmt::format("bytes */{}", content.size));
      exchange.begin(Problem(416, "range-not-satisfiable",
                             fmt::format("the range holds none of the content's {} bytes", content.size)));
      break;
  }
  if (range.length == 0 || exchange.method() == "HEAD") return std::nullopt;
  return range;
}

}  // namespace onehop::http
