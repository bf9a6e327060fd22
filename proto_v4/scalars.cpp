#include "onehop/proto_v4/scalars.hpp"

#include <algorithm>
#include <utility>

#include <arpa/inet.h>
#include <fmt/core.h>

namespace onehop::cql {
namespace {

constexpr std::int64_t date_epoch = std::int64_t{1} << 31;

// A [vint] is zig-zag encoded, and its first byte has one leading 1 for each byte that follows.
void write_vint(Writer& out, std::int64_t value) {
  const auto zigzag = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
  const int extra = std::min(8, (static_cast<int>(std::bit_width(zigzag | 1)) - 1) / 7);
  const std::uint64_t top = extra == 8 ? 0 : zigzag >> (8 * extra);
  out.number(static_cast<std::uint8_t>((0xff00 >> extra) | top));
  for (int i = extra - 1; i >= 0; --i) out.number(static_cast<std::uint8_t>(zigzag >> (8 * i)));
}

template <class T>
T read_vint(Reader& in) {
  const auto first = in.number<std::uint8_t>();
  const int extra = std::countl_one(first);
  std::uint64_t zigzag = first & (0xff >> extra);
  for (int i = 0; i < extra; ++i) zigzag = zigzag << 8 | in.number<std::uint8_t>();
  const auto value = static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  if (!std::in_range<T>(value)) throw TypeMismatch("a duration is out of range");
  return static_cast<T>(value);
}

}  // namespace

std::string_view exactly(std::size_t size, std::string_view bytes) {
  if (bytes.size() != size) {
    throw TypeMismatch(fmt::format("a value has {} bytes where its type has {}", bytes.size(), size));
  }
  return bytes;
}

void Codec<Date>::encode(Writer& out, Date value) {
  const std::int64_t days = value.time_since_epoch().count();
  if (!std::in_range<std::int32_t>(days)) throw TypeMismatch("a date is out of range");
  out.number(static_cast<std::uint32_t>(days + date_epoch));
}

Date Codec<Date>::decode(std::string_view bytes) {
  return Date(std::chrono::days(Reader(exactly(4, bytes)).number<std::uint32_t>() - date_epoch));
}

void Codec<Uuid>::encode(Writer& out, const Uuid& value) {
  out.raw({reinterpret_cast<const char*>(value.begin()), Uuid::static_size()});
}

Uuid Codec<Uuid>::decode(std::string_view bytes) {
  Uuid value{};
  std::ranges::copy(exactly(Uuid::static_size(), bytes), value.begin());
  return value;
}

void Codec<Inet>::encode(Writer& out, const Inet& value) {
  const bool v6 = value.address.find(':') != std::string::npos;
  std::array<char, 16> bytes{};
  if (inet_pton(v6 ? AF_INET6 : AF_INET, value.address.c_str(), bytes.data()) != 1) {
    throw TypeMismatch("an inet value is not an IP address");
  }
  out.raw({bytes.data(), v6 ? 16U : 4U});
}

Inet Codec<Inet>::decode(std::string_view bytes) {
  const bool v6 = bytes.size() > 4;
  std::array<char, INET6_ADDRSTRLEN> text{};
  return {inet_ntop(v6 ? AF_INET6 : AF_INET, exactly(v6 ? 16 : 4, bytes).data(), text.data(), text.size())};
}

bool Codec<Period>::accepts(const DataType& type) {
  // Version 4 has no id for duration, and names its Java class instead.
  return type.id == TypeId::custom && type.name == "org.apache.cassandra.db.marshal.DurationType";
}

void Codec<Period>::encode(Writer& out, const Period& value) {
  write_vint(out, value.months);
  write_vint(out, value.days);
  write_vint(out, value.time.count());
}

Period Codec<Period>::decode(std::string_view bytes) {
  Reader in(bytes);
  return {read_vint<std::int32_t>(in), read_vint<std::int32_t>(in),
          std::chrono::nanoseconds(read_vint<std::int64_t>(in))};
}

}  // namespace onehop::cql
