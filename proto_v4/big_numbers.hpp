// Codecs for varint and decimal. Apart from the other scalars because Boost.Multiprecision is slow to
// compile.
#pragma once

#include <iterator>
#include <string>

#include <boost/multiprecision/cpp_int.hpp>

#include "onehop/proto_v4/codec.hpp"

namespace onehop::cql {

using Varint = boost::multiprecision::cpp_int;

// unscaled / 10^scale
struct Decimal {
  Varint unscaled;
  std::int32_t scale = 0;
  bool operator==(const Decimal&) const = default;
};

// The shortest two's complement. A negative number is the inverted bytes of its complement.
template <>
struct Codec<Varint> : Accepts<TypeId::varint> {
  static void encode(Writer& out, const Varint& value) {
    std::string bytes;
    export_bits(value < 0 ? Varint(~value) : value, std::back_inserter(bytes), 8);
    if (has_sign_bit(bytes)) bytes.insert(0, 1, '\0');
    out.raw(value < 0 ? inverted(bytes) : bytes);
  }

  static Varint decode(std::string_view bytes) {
    if (bytes.empty()) throw TypeMismatch("a varint is empty");
    const std::string magnitude = has_sign_bit(bytes) ? inverted(bytes) : std::string(bytes);
    const auto* first = reinterpret_cast<const unsigned char*>(magnitude.data());
    Varint value;
    import_bits(value, first, first + magnitude.size(), 8);
    return has_sign_bit(bytes) ? Varint(~value) : value;
  }

 private:
  static bool has_sign_bit(std::string_view bytes) { return (bytes.front() & 0x80) != 0; }
  static std::string inverted(std::string_view bytes) {
    std::string result(bytes);
    for (char& byte : result) byte = static_cast<char>(~byte);
    return result;
  }
};

template <>
struct Codec<Decimal> : Accepts<TypeId::decimal> {
  static void encode(Writer& out, const Decimal& value) {
    out.number(value.scale);
    Codec<Varint>::encode(out, value.unscaled);
  }

  static Decimal decode(std::string_view bytes) {
    Reader in(bytes);
    const auto scale = in.number<std::int32_t>();
    return {Codec<Varint>::decode(in.rest()), scale};
  }
};

}  // namespace onehop::cql
