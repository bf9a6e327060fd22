#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "onehop/base/bytes.hpp"

namespace onehop::cql {

enum class Opcode : std::uint8_t {
  error = 0x00,
  startup = 0x01,
  ready = 0x02,
  authenticate = 0x03,
  options = 0x05,
  supported = 0x06,
  query = 0x07,
  result = 0x08,
  prepare = 0x09,
  execute = 0x0a,
  register_events = 0x0b,
  event = 0x0c,
  batch = 0x0d,
  auth_challenge = 0x0e,
  auth_response = 0x0f,
  auth_success = 0x10,
};

namespace frame_flag {
inline constexpr std::uint8_t compressed = 0x01;
inline constexpr std::uint8_t tracing = 0x02;
inline constexpr std::uint8_t custom_payload = 0x04;
inline constexpr std::uint8_t warnings = 0x08;
}  // namespace frame_flag

using StreamId = std::int16_t;
inline constexpr StreamId event_stream = -1;
inline constexpr StreamId connection_error_stream = 0;

inline constexpr std::uint8_t request_version = 0x04;
inline constexpr std::uint8_t response_version = 0x84;
inline constexpr std::size_t header_size = 9;
inline constexpr std::size_t max_response_body = 256 << 20;
// Cassandra closes the connection on a larger request, which would fail all its neighbours.
inline constexpr std::size_t max_request_size = 16 << 20;

struct Header {
  std::uint8_t flags = 0;
  StreamId stream = 0;
  Opcode opcode = Opcode::error;
  std::uint32_t body_size = 0;
};

struct Frame {
  Header header;
  Bytes body;
};

// The header at the front of `bytes`, or nothing until enough has arrived. Throws Malformed.
std::optional<Header> parse_response_header(std::string_view bytes);

// Compresses the frame that fills `out` from `start` on, unless that would gain nothing.
void compress_frame(std::string& out, std::size_t start);
Bytes decompress_body(std::string_view body);

}  // namespace onehop::cql
