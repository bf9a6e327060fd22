// The first half of MurmurHash3 x64-128, with Cassandra's deviation: the bytes of the tail are signed.
#include "onehop/net/token.hpp"

#include <bit>
#include <limits>

#include <boost/endian/conversion.hpp>

namespace onehop::net {
namespace {

constexpr std::uint64_t c1 = 0x87c37b91114253d5;
constexpr std::uint64_t c2 = 0x4cf5ad432745937f;
constexpr std::size_t block_size = 16;

std::uint64_t scramble_low(std::uint64_t word) {
  return std::rotl(word * c1, 31) * c2;
}

std::uint64_t scramble_high(std::uint64_t word) {
  return std::rotl(word * c2, 33) * c1;
}

std::uint64_t avalanche(std::uint64_t hash) {
  hash = (hash ^ (hash >> 33)) * 0xff51afd7ed558ccd;
  hash = (hash ^ (hash >> 33)) * 0xc4ceb9fe1a85ec53;
  return hash ^ (hash >> 33);
}

}  // namespace

Token token_of(std::string_view key) {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::string_view rest = key;
  for (; rest.size() >= block_size; rest.remove_prefix(block_size)) {
    const auto* block = reinterpret_cast<const unsigned char*>(rest.data());
    low = (std::rotl(low ^ scramble_low(boost::endian::load_little_u64(block)), 27) + high) * 5 + 0x52dce729;
    high = (std::rotl(high ^ scramble_high(boost::endian::load_little_u64(block + 8)), 31) + low) * 5 +
           0x38495ab5;
  }

  std::uint64_t tail[2] = {};
  for (std::size_t i = 0; i < rest.size(); ++i) {
    tail[i / 8] ^= static_cast<std::uint64_t>(static_cast<std::int8_t>(rest[i])) << (i % 8 * 8);
  }
  low ^= scramble_low(tail[0]) ^ key.size();
  high ^= scramble_high(tail[1]) ^ key.size();
  low += high;
  high += low;

  // The smallest token marks the ends of the ring, so no key may have it.
  const auto token = static_cast<Token>(avalanche(low) + avalanche(high));
  return token == std::numeric_limits<Token>::min() ? std::numeric_limits<Token>::max() : token;
}

std::optional<Token> token_of(const cql::Values& values, std::span<const std::uint16_t> key_markers) {
  if (key_markers.empty()) return std::nullopt;

  std::string composite;
  cql::Writer out(composite);
  for (const std::uint16_t marker : key_markers) {
    const cql::Cell part = values[marker];
    if (!part) return std::nullopt;
    if (key_markers.size() == 1) return token_of(*part);
    out.string(*part);
    out.number(std::uint8_t{0});
  }
  return token_of(composite);
}

}  // namespace onehop::net
