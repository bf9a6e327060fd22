#include "onehop/base/bytes.hpp"

#include <boost/algorithm/hex.hpp>

namespace onehop {

Bytes::Bytes(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  view_ = *owner;
  owner_ = std::move(owner);
}

Bytes Bytes::copy_of(std::string_view bytes) {
  return build(bytes.size(),
               [bytes](std::span<char> space) { return bytes.copy(space.data(), space.size()); });
}

std::string to_hex(std::string_view bytes) {
  std::string hex(bytes.size() * 2, '\0');
  boost::algorithm::hex_lower(bytes, hex.data());
  return hex;
}

std::optional<std::string> from_hex(std::string_view hex) {
  std::string bytes((hex.size() + 1) / 2, '\0');
  try {
    boost::algorithm::unhex(hex, bytes.data());
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace onehop
