#include "onehop/http/routes/lists.hpp"

#include <charconv>

namespace onehop::http {
namespace {

constexpr std::size_t largest_page = 1000;

}  // namespace

store::PageRequest page_request(const Exchange& exchange) {
  store::PageRequest request;
  if (const auto cursor = exchange.query("cursor")) request.cursor = *cursor;
  if (const auto limit = exchange.query("limit")) {
    request.limit = largest_page;  // It stays so if the number overflows.
    std::from_chars(limit->begin(), limit->end(), request.limit);
    if (!is_digits(*limit) || request.limit == 0) {
      throw Problem(400, "bad-limit", "limit must be a whole number from 1 up");
    }
    request.limit = std::min(request.limit, largest_page);
  }
  return request;
}

}  // namespace onehop::http
