#include "onehop/proto_v4/frame.hpp"

#include <fmt/core.h>
#include <lz4.h>

#include "onehop/proto_v4/wire.hpp"

namespace onehop::cql {
namespace {

constexpr std::size_t flags_offset = 1;
constexpr std::size_t length_offset = 5;
constexpr std::size_t smallest_worth_compressing = 512;
constexpr std::size_t lz4_best_ratio = 255;

}  // namespace

std::optional<Header> parse_response_header(std::string_view bytes) {
  // The version is judged on its own: the refusal of an old server has a shorter header.
  if (!bytes.empty() && static_cast<std::uint8_t>(bytes.front()) != response_version) {
    throw Malformed(fmt::format("the peer does not speak CQL protocol v4 (its frame starts with {:#04x})",
                                static_cast<std::uint8_t>(bytes.front())));
  }
  if (bytes.size() < header_size) return std::nullopt;

  Reader in(bytes.substr(flags_offset));
  const Header header{in.number<std::uint8_t>(), in.number<StreamId>(), in.number<Opcode>(),
                      in.number<std::uint32_t>()};
  if (header.body_size > max_response_body) {
    throw Malformed(fmt::format("a frame of {} bytes is above the protocol's limit", header.body_size));
  }
  return header;
}

void compress_frame(std::string& out, std::size_t start) {
  const std::string_view plain = std::string_view(out).substr(start + header_size);
  if (plain.size() < smallest_worth_compressing) return;

  // LZ4 gives up, and returns 0, when the block outgrows the room that it is given.
  const Bytes block = Bytes::build(plain.size() - sizeof(std::int32_t), [plain](std::span<char> room) {
    return LZ4_compress_default(plain.data(), room.data(), static_cast<int>(plain.size()),
                                static_cast<int>(room.size()));
  });
  if (block.empty()) return;

  out[start + flags_offset] |= frame_flag::compressed;
  out.resize(start + length_offset);
  Writer writer(out);
  writer.sized([&] {
    writer.int_count(plain.size());
    writer.raw(block);
  });
}

Bytes decompress_body(std::string_view body) {
  Reader in(body);
  const auto plain_size = in.number<std::uint32_t>();
  const std::string_view block = in.rest();
  if (plain_size > max_response_body || plain_size > block.size() * lz4_best_ratio) {
    throw Malformed("an LZ4 body claims an impossible length");
  }
  if (plain_size == 0) return {};

  return Bytes::build(plain_size, [block](std::span<char> room) {
    const int size = static_cast<int>(room.size());
    if (LZ4_decompress_safe(block.data(), room.data(), static_cast<int>(block.size()), size) != size) {
      throw Malformed("an LZ4 body is damaged");
    }
    return room.size();
  });
}

}  // namespace onehop::cql
