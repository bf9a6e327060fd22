// Codecs for CQL's scalar types. varint and decimal are in big_numbers.hpp.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <string>

#include <boost/uuid/uuid.hpp>

#include "onehop/base/bytes.hpp"
#include "onehop/proto_v4/codec.hpp"

namespace onehop::cql {

using Uuid = boost::uuids::uuid;
using Timestamp = std::chrono::sys_time<std::chrono::milliseconds>;
using Date = std::chrono::sys_days;
using TimeOfDay = std::chrono::nanoseconds;

// An IPv4 or IPv6 address, in its usual spelling.
struct Inet {
  std::string address;
  auto operator<=>(const Inet&) const = default;
};

// CQL's duration: months and days have no fixed length, so they are kept apart.
struct Period {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::chrono::nanoseconds time{};
  bool operator==(const Period&) const = default;
};

// The undecoded bytes of a value of any type.
struct Raw {
  std::string bytes;
  bool operator==(const Raw&) const = default;
};

// Returns `bytes` if it has exactly that size, and throws TypeMismatch otherwise.
std::string_view exactly(std::size_t size, std::string_view bytes);

template <class T, class Bits, TypeId... Ids>
struct NumberCodec : Accepts<Ids...> {
  static void encode(Writer& out, T value) { out.number(std::bit_cast<Bits>(value)); }
  static T decode(std::string_view bytes) {
    return std::bit_cast<T>(Reader(exactly(sizeof(Bits), bytes)).number<Bits>());
  }
};

template <>
struct Codec<std::int8_t> : NumberCodec<std::int8_t, std::int8_t, TypeId::tinyint> {};
template <>
struct Codec<std::int16_t> : NumberCodec<std::int16_t, std::int16_t, TypeId::smallint> {};
template <>
struct Codec<std::int32_t> : NumberCodec<std::int32_t, std::int32_t, TypeId::int32> {};
template <>
struct Codec<std::int64_t> : NumberCodec<std::int64_t, std::int64_t, TypeId::bigint, TypeId::counter> {};
template <>
struct Codec<float> : NumberCodec<float, std::uint32_t, TypeId::float32> {};
template <>
struct Codec<double> : NumberCodec<double, std::uint64_t, TypeId::float64> {};
template <>
struct Codec<Timestamp> : NumberCodec<Timestamp, std::int64_t, TypeId::timestamp> {};
template <>
struct Codec<TimeOfDay> : NumberCodec<TimeOfDay, std::int64_t, TypeId::time> {};

template <>
struct Codec<bool> : Accepts<TypeId::boolean> {
  static void encode(Writer& out, bool value) { out.number<std::uint8_t>(value); }
  static bool decode(std::string_view bytes) { return exactly(1, bytes).front() != 0; }
};

struct StringCodec : Accepts<TypeId::text, TypeId::ascii, TypeId::blob> {
  static constexpr bool holds_empty = true;
  static void encode(Writer& out, std::string_view value) { out.raw(value); }
};
template <>
struct Codec<std::string> : StringCodec {
  static std::string decode(std::string_view bytes) { return std::string(bytes); }
};
// Valid for as long as the page that it was read from.
template <>
struct Codec<std::string_view> : StringCodec {
  static std::string_view decode(std::string_view bytes) { return bytes; }
};
// As a column of a row, Bytes shares the frame. Only inside a collection is it copied.
template <>
struct Codec<Bytes> : StringCodec {
  static Bytes decode(std::string_view bytes) { return Bytes::copy_of(bytes); }
};

template <>
struct Codec<Raw> {
  static constexpr bool holds_empty = true;
  static bool accepts(const DataType& /*type*/) { return true; }
  static void encode(Writer& out, const Raw& value) { out.raw(value.bytes); }
  static Raw decode(std::string_view bytes) { return {std::string(bytes)}; }
};

template <>
struct Codec<Date> : Accepts<TypeId::date> {
  static void encode(Writer& out, Date value);
  static Date decode(std::string_view bytes);
};

template <>
struct Codec<Uuid> : Accepts<TypeId::uuid, TypeId::timeuuid> {
  static void encode(Writer& out, const Uuid& value);
  static Uuid decode(std::string_view bytes);
};

template <>
struct Codec<Inet> : Accepts<TypeId::inet> {
  static void encode(Writer& out, const Inet& value);
  static Inet decode(std::string_view bytes);
};

template <>
struct Codec<Period> {
  static bool accepts(const DataType& type);
  static void encode(Writer& out, const Period& value);
  static Period decode(std::string_view bytes);
};

}  // namespace onehop::cql
