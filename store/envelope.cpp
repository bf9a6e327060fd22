#include "onehop/store/envelope.hpp"

#include <boost/endian/conversion.hpp>
#include <lz4.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>  // The same hashes, with the widest vectors that the processor has.
#endif

#include "onehop/proto_v4/wire.hpp"

namespace onehop::store {
namespace {

// An LZ4 payload is the plain length, in 4 bytes, and one block.
enum class Encoding : std::uint8_t { plain, lz4 };

constexpr std::size_t header_size = 9;
constexpr std::size_t length_size = 4;
constexpr std::size_t smallest_worth_compressing = 256;
constexpr std::uint32_t largest_content = 64 << 20;

std::uint64_t checksum(std::string_view key, Encoding encoding, std::string_view payload) {
  const std::uint64_t seed =
      XXH3_64bits_withSeed(key.data(), key.size(), static_cast<std::uint64_t>(encoding));
  return XXH3_64bits(payload.data(), payload.size()) ^ seed;
}

// The size of the payload, or 0 if compression does not pay. LZ4 gives up when it runs out of room.
std::size_t compress(std::string_view content, char* payload) {
  if (content.size() < smallest_worth_compressing) return 0;
  const int size = static_cast<int>(content.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  const int block_size = LZ4_compress_default(content.data(), payload + length_size, size, size - size / 8);
  boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(payload), size);
  return block_size > 0 ? length_size + block_size : 0;
}

std::optional<Bytes> decompress(std::string_view payload) {
  if (payload.size() < length_size) return std::nullopt;
  cql::Reader in(payload);
  const auto size = in.number<std::uint32_t>();
  if (size > largest_content) return std::nullopt;
  Bytes content = Bytes::build(size, [block = in.rest()](std::span<char> room) {
    return std::max(0, LZ4_decompress_safe(block.data(), room.data(), static_cast<int>(block.size()),
                                           static_cast<int>(room.size())));
  });
  return content.size() == size ? std::optional(std::move(content)) : std::nullopt;
}

}  // namespace

Bytes seal(std::string_view key, std::string_view content) {
  return Bytes::build(header_size + content.size(), [&](std::span<char> room) {
    char* payload = room.data() + header_size;
    std::size_t size = compress(content, payload);
    const Encoding encoding = size > 0 ? Encoding::lz4 : Encoding::plain;
    if (encoding == Encoding::plain) size = content.copy(payload, content.size());
    room[0] = static_cast<char>(encoding);
    boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(&room[1]),
                                 checksum(key, encoding, {payload, size}));
    return header_size + size;
  });
}

std::optional<Bytes> unseal(std::string_view key, const Bytes& sealed) {
  if (sealed.size() < header_size) return std::nullopt;
  cql::Reader in(sealed);
  const auto encoding = in.number<Encoding>();
  const auto expected = in.number<std::uint64_t>();
  if (checksum(key, encoding, in.rest()) != expected) return std::nullopt;
  switch (encoding) {
    case Encoding::plain: return sealed.slice(in.rest());
    case Encoding::lz4: return decompress(in.rest());
  }
  return std::nullopt;
}

}  // namespace onehop::store
