#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "onehop/http/authority.hpp"
#include "onehop/http/etag.hpp"
#include "onehop/http/problem.hpp"
#include "onehop/http/range.hpp"
#include "onehop/http/target.hpp"

namespace {

using namespace onehop::http;

void require(bool condition) {
  if (!condition) std::abort();
}

void check_range(std::string_view header, std::uint64_t size) {
  const auto [kind, range] = select_range(header, size);
  require(range.offset <= size && range.length <= size - range.offset);
  if (kind == Selection::Kind::whole) require(range.length == size);
  if (kind == Selection::Kind::part) require(range.length > 0);
}

void check_etags(std::string_view list) {
  const bool weak = etag_list_matches(list, "a", Comparison::weak);
  if (etag_list_matches(list, "a", Comparison::strong)) require(weak);
  if (weak) require(list == "*" || list.find("\"a\"") != std::string_view::npos);
}

void check_target(std::string_view text) try {
  Target target;
  target.parse(text);
  std::size_t decoded = 0;
  for (const Field& field : target.segments()) decoded += std::string(field.value).size();
  for (const Field& field : target.query()) decoded += std::string(field.name).append(field.value).size();
  require(decoded <= text.size());
} catch (const Problem& problem) {
  require(problem.status() == 400 && !problem.to_json().empty());
}

void check_host(std::string_view text) {
  const auto authority = split_authority(text);
  if (!authority) return;
  require(text.starts_with(authority->host));
  if (const auto address = loopback_address(authority->host)) require(address->is_loopback());
}

}  // namespace

// The input is the size of the content, then the value of a header or a request's target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t length) {
  std::uint64_t size = 0;
  if (length < sizeof size) return 0;
  std::memcpy(&size, data, sizeof size);
  const std::string_view header(reinterpret_cast<const char*>(data) + sizeof size, length - sizeof size);
  check_range(header, size);
  check_etags(header);
  check_target(header);
  check_host(header);
  return 0;
}
