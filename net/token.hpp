#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "onehop/proto_v4/requests.hpp"

namespace onehop::net {

using Token = std::int64_t;

// Murmur3Partitioner's token of a partition key of one column.
Token token_of(std::string_view key);

// The token of the key whose columns are bound at these positions. Nothing if one of them is absent.
std::optional<Token> token_of(const cql::Values& values, std::span<const std::uint16_t> key_markers);

}  // namespace onehop::net
