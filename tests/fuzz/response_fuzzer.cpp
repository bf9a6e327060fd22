// Any bytes from a server give a Response or Malformed, and a page that parsed can be walked.
#include <cstdlib>

#include "onehop/proto_v4/responses.hpp"

namespace onehop::cql {
namespace {

void walk(const Page& page) {
  for (const Column& column : page.columns) {
    if (to_string(column.type).empty()) std::abort();
  }
  Reader cells(page.cells);
  for (auto left = page.row_count * page.column_count; left > 0; --left) cells.cell();
}

// The body is whatever follows the header, so that mutations need not keep its length right.
std::optional<Response> parse(std::string_view input) try {
  const auto header = parse_response_header(input);
  if (!header) return std::nullopt;
  return parse_response({*header, Bytes(nullptr, input.substr(header_size))});
} catch (const Malformed&) {
  return std::nullopt;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (auto response = parse({data, size})) {
    if (const Page* page = response->as<Page>()) walk(*page);
  }
  return 0;
}

}  // namespace onehop::cql
