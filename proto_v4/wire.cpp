#include "onehop/proto_v4/wire.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace onehop::cql {
namespace {

constexpr auto consistency_names =
    std::to_array<std::string_view>({"ANY", "ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM",
                                     "EACH_QUORUM", "SERIAL", "LOCAL_SERIAL", "LOCAL_ONE"});

}  // namespace

std::vector<std::string> Reader::string_list() {
  std::vector<std::string> list;
  for (auto left = number<std::uint16_t>(); left > 0; --left) list.emplace_back(string());
  return list;
}

void Reader::throw_truncated() {
  throw Malformed("a length or count runs past the end of its message");
}

void Writer::throw_too_large(std::size_t count, std::size_t limit) {
  throw TooLarge(fmt::format("a length or count of {} is above the protocol's limit of {}", count, limit));
}

std::string_view name(Consistency level) {
  const auto index = static_cast<std::size_t>(level);
  return index < consistency_names.size() ? consistency_names[index] : "UNKNOWN";
}

std::optional<Consistency> parse_consistency(std::string_view text) {
  const auto* found = std::ranges::find(consistency_names, text);
  if (found == consistency_names.end()) return std::nullopt;
  return static_cast<Consistency>(found - consistency_names.begin());
}

}  // namespace onehop::cql
