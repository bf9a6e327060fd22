// Value codecs: fixed examples after section 6 of the specification, then round trips.
#include <boost/uuid/string_generator.hpp>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "onehop/proto_v4/big_numbers.hpp"
#include "onehop/proto_v4/composites.hpp"
#include "onehop/proto_v4/scalars.hpp"
#include "proto_v4/notation.hpp"

namespace {

struct Colour {
  std::int32_t rgb;
  bool operator==(const Colour&) const = default;
};

struct Car {
  std::string make;
  std::optional<Colour> colour;
  std::vector<std::int8_t> gears;
  bool operator==(const Car&) const = default;
};

}  // namespace

// As the comments in codec.hpp and composites.hpp tell users to write them.
template <>
struct onehop::cql::Codec<Colour> {
  static bool accepts(const DataType& type) { return type.id == TypeId::int32; }
  static void encode(Writer& out, Colour colour) { out.number(colour.rgb); }
  static Colour decode(std::string_view bytes) { return {Codec<std::int32_t>::decode(bytes)}; }
};
template <>
struct onehop::cql::Codec<Car> : RecordCodec<Car> {};

namespace onehop::cql {
namespace {

using namespace std::chrono_literals;
using test::wire;

template <class T>
std::string encode(const T& value) {
  std::string bytes;
  Writer out(bytes);
  Codec<T>::encode(out, value);
  return bytes;
}

template <class T>
T decode(std::string_view notation) {
  return Codec<T>::decode(wire(notation));
}

template <class T>
void expect_bytes(const T& value, std::string_view notation) {
  EXPECT_EQ(to_hex(encode(value)), to_hex(wire(notation)));
  EXPECT_TRUE(decode<T>(notation) == value) << notation;
}

TEST(Scalars, NumbersAreBigEndian) {
  expect_bytes<std::int8_t>(-2, "fe");
  expect_bytes<std::int16_t>(-2, "fffe");
  expect_bytes<std::int32_t>(0x01020304, "01020304");
  expect_bytes<std::int64_t>(INT64_MIN + 1, "8000000000000001");
  expect_bytes(1.5F, "3fc00000");
  expect_bytes(-1.5, "bff8000000000000");
  expect_bytes(true, "01");
  expect_bytes(false, "00");
  EXPECT_TRUE(decode<bool>("80"));
}

TEST(Scalars, EachTimeHasItsOwnUnitAndOrigin) {
  expect_bytes(Timestamp(1s), "00000000000003e8");
  expect_bytes(Timestamp(-1ms), "ffffffffffffffff");
  expect_bytes(TimeOfDay(24h - 1ns), "00004e94914effff");
  expect_bytes(Date(1970y / 1 / 1), "80000000");
  expect_bytes(Date(1969y / 12 / 31), "7fffffff");
  expect_bytes(Date(std::chrono::days(INT32_MIN)), "00000000");
  EXPECT_THROW(encode(Date(std::chrono::days(INT32_MAX + 1LL))), TypeMismatch);
}

TEST(Scalars, ADurationIsThreeZigZagVints) {
  expect_bytes(Period{1, 2, 3ns}, "02 04 06");
  expect_bytes(Period{-64, -65, -1s}, "7f 8081 f0773593ff");
  expect_bytes(Period{0, 0, TimeOfDay::min()}, "00 00 ff ffffffffffffffff");
  EXPECT_THROW(decode<Period>("f100000000 00 00"), TypeMismatch);
  EXPECT_THROW(decode<Period>("02 04"), Malformed);
}

TEST(Scalars, StringsUuidsAndAddresses) {
  expect_bytes(std::string("ó\0", 3), "c3b3 00");
  expect_bytes(Bytes("blob"), "'blob'");
  expect_bytes(boost::uuids::string_generator()("00112233-4455-6677-8899-aabbccddeeff"),
               "00112233 4455 6677 8899 aabbccddeeff");
  expect_bytes(Inet{"10.0.0.255"}, "0a0000ff");
  expect_bytes(Inet{"2001:db8::1"}, "20010db8 00000000 00000000 00000001");
  EXPECT_THROW(encode(Inet{"localhost"}), TypeMismatch);
}

TEST(Scalars, AValueOfTheWrongSizeIsRefused) {
  EXPECT_THROW(decode<std::int32_t>("010203"), TypeMismatch);
  EXPECT_THROW(decode<std::int32_t>("0102030405"), TypeMismatch);
  EXPECT_THROW(decode<bool>(""), TypeMismatch);
  EXPECT_THROW(decode<Date>("80"), TypeMismatch);
  EXPECT_THROW(decode<Uuid>("0011"), TypeMismatch);
  EXPECT_THROW(decode<Inet>("0102030405"), TypeMismatch);
  EXPECT_THROW(decode<Varint>(""), TypeMismatch);
}

TEST(BigNumbers, AVarintIsTheShortestTwosComplement) {
  const std::pair<int, const char*> examples[] = {{0, "00"},     {1, "01"},  {127, "7f"},  {128, "0080"},
                                                  {129, "0081"}, {-1, "ff"}, {-128, "80"}, {-129, "ff7f"}};
  for (const auto& [value, notation] : examples) expect_bytes(Varint(value), notation);
  expect_bytes<Varint>(Varint(1) << 64, "01 0000000000000000");
  expect_bytes<Varint>(-(Varint(1) << 64), "ff 0000000000000000");
  expect_bytes(Decimal{-129, 2}, "00000002 ff7f");
}

TEST(Cells, NullAndEmptyAreAbsentUnlessTheTypeCanHoldThem) {
  EXPECT_EQ(read_cell<std::optional<std::int32_t>>(std::nullopt), std::nullopt);
  EXPECT_EQ(read_cell<std::optional<std::int32_t>>(""), std::nullopt);
  EXPECT_EQ(read_cell<std::optional<std::string>>(""), "");
  EXPECT_EQ(read_cell<std::optional<Raw>>(""), Raw{});
  EXPECT_THROW(read_cell<std::int32_t>(""), TypeMismatch);
  EXPECT_THROW(read_cell<std::string>(std::nullopt), TypeMismatch);
  EXPECT_TRUE(read_cell<std::vector<bool>>(std::nullopt).empty());
  EXPECT_TRUE((read_cell<std::map<bool, bool>>(std::nullopt).empty()));
}

TEST(Composites, CollectionsAreACountAndCells) {
  expect_bytes(std::vector<std::string>{"b", ""}, "00000002 00000001'b' 00000000");
  expect_bytes(std::set<std::int8_t>{2, 1}, "00000002 00000001 01 00000001 02");
  expect_bytes(std::map<std::string, bool>{{"k", true}}, "00000001 00000001'k' 00000001 01");
  const bool flags[] = {true};
  EXPECT_EQ(encode(std::span<const bool>(flags)), wire("00000001 00000001 01"));
}

TEST(Composites, AnImpossibleCountIsRefused) {
  EXPECT_THROW(decode<std::vector<bool>>("7fffffff 00000001 01"), Malformed);
  EXPECT_THROW(decode<std::vector<bool>>("ffffffff"), Malformed);
  EXPECT_THROW((decode<std::map<bool, bool>>("00000001 00000001 01")), Malformed);
}

TEST(Composites, RecordsHaveNoCountAndAnAbsentFieldIsNullNotUnset) {
  expect_bytes(std::tuple(true, std::optional<bool>()), "00000001 01 ffffffff");
  expect_bytes(Car{"vw", Colour{0xff8000}, {}}, "00000002'vw' 00000004 00ff8000 00000004 00000000");
}

TEST(Composites, AUserTypeValueMayHaveFewerOrMoreFields) {
  EXPECT_EQ(decode<Car>("00000002'vw'"), (Car{"vw", std::nullopt, {}}));
  EXPECT_EQ(decode<Car>("00000002'vw' ffffffff ffffffff 00000003'new'"), (Car{"vw", std::nullopt, {}}));
  EXPECT_THROW(decode<Car>(""), TypeMismatch);
}

template <class T>
std::string accepted_scalars() {
  std::string names;
  for (std::uint16_t id = 0; id <= 0x14; ++id) {
    if (const DataType type{TypeId{id}}; accepts<T>(type))
      names += (names.empty() ? "" : " ") + to_string(type);
  }
  return names;
}

TEST(Accepts, TypesOfOneSizeAreNotConfused) {
  EXPECT_EQ(accepted_scalars<bool>(), "boolean");
  EXPECT_EQ(accepted_scalars<std::int8_t>(), "tinyint");
  EXPECT_EQ(accepted_scalars<std::int16_t>(), "smallint");
  EXPECT_EQ(accepted_scalars<std::optional<std::int32_t>>(), "int");
  EXPECT_EQ(accepted_scalars<float>(), "float");
  EXPECT_EQ(accepted_scalars<Date>(), "date");
  EXPECT_EQ(accepted_scalars<std::int64_t>(), "bigint counter");
  EXPECT_EQ(accepted_scalars<double>(), "double");
  EXPECT_EQ(accepted_scalars<Timestamp>(), "timestamp");
  EXPECT_EQ(accepted_scalars<TimeOfDay>(), "time");
  EXPECT_EQ(accepted_scalars<Uuid>(), "uuid timeuuid");
  EXPECT_EQ(accepted_scalars<Inet>(), "inet");
  EXPECT_EQ(accepted_scalars<Varint>(), "varint");
  EXPECT_EQ(accepted_scalars<Decimal>(), "decimal");
  EXPECT_EQ(accepted_scalars<std::string>(), "ascii blob text");
  EXPECT_EQ(accepted_scalars<Period>(), "");
  EXPECT_TRUE(
      accepts<Period>({.id = TypeId::custom, .name = "org.apache.cassandra.db.marshal.DurationType"}));
}

TEST(Accepts, CompositesCheckTheirElements) {
  const DataType text{TypeId::text};
  const DataType number{TypeId::int32};
  const DataType gears{TypeId::list, {{TypeId::tinyint}}};
  EXPECT_TRUE(accepts<std::vector<Colour>>({TypeId::set, {number}}));
  EXPECT_FALSE(accepts<std::vector<Colour>>({TypeId::set, {text}}));
  EXPECT_TRUE((accepts<std::map<std::string, Colour>>({TypeId::map, {text, number}})));
  EXPECT_FALSE((accepts<std::map<std::string, Colour>>({TypeId::map, {text, text}})));
  EXPECT_TRUE(accepts<Car>({TypeId::udt, {text, number, gears, text}}));
  EXPECT_FALSE(accepts<Car>({TypeId::udt, {text, number}}));
  EXPECT_FALSE(accepts<Car>({TypeId::udt, {text, text, gears}}));
}

template <class... T>
bool survive(const T&... value) {
  return ((Codec<T>::decode(encode(value)) == value) && ...);
}

RC_GTEST_PROP(RoundTrip, Numbers, (std::int64_t bits, float single, double twice)) {
  RC_ASSERT(survive(bits, static_cast<std::int32_t>(bits), static_cast<std::int16_t>(bits),
                    static_cast<std::int8_t>(bits), bits < 0, single, twice));
}

RC_GTEST_PROP(RoundTrip, Times, (std::int32_t months, std::int32_t days, std::int64_t ticks)) {
  RC_ASSERT(survive(Date(std::chrono::days(days)), Timestamp(Timestamp::duration(ticks)), TimeOfDay(ticks)));
  // Every length of vint.
  for (int shift = 0; shift < 64; ++shift)
    RC_ASSERT(survive(Period{months, days, TimeOfDay(ticks >> shift)}));
}

RC_GTEST_PROP(RoundTrip, UuidsAndAddresses, (std::int64_t high, std::int64_t low)) {
  const std::string sixteen = encode(high) + encode(low);
  RC_ASSERT(encode(Codec<Uuid>::decode(sixteen)) == sixteen);
  RC_ASSERT(encode(Codec<Inet>::decode(sixteen)) == sixteen);
  RC_ASSERT(encode(Codec<Inet>::decode(sixteen.substr(12))) == sixteen.substr(12));
}

RC_GTEST_PROP(RoundTrip, BigNumbers, (std::int64_t small, std::uint8_t shift, std::int32_t scale)) {
  RC_ASSERT(Codec<Varint>::decode(encode(small)) == small);
  const Varint large = (Varint(1) << shift) * small + scale;
  RC_ASSERT(survive(large, Decimal{large, scale}));
}

using Nested = std::map<std::string, std::vector<std::tuple<std::int32_t, std::set<std::int16_t>>>>;

RC_GTEST_PROP(RoundTrip, StringsAndComposites,
              (const std::string& text, const std::vector<std::int8_t>& gears)) {
  RC_ASSERT(survive(text, Bytes(text), Raw{text}, Car{text, std::nullopt, gears}));
  RC_ASSERT(survive(*rc::gen::scale(0.1, rc::gen::arbitrary<Nested>())));
}

TEST(Hex, IsWrittenInLowerCaseAndReadStrictly) {
  EXPECT_EQ(to_hex("\x01\xab"), "01ab");
  EXPECT_EQ(from_hex("01aB"), "\x01\xab");
  for (const char* bad : {"1", "0g", " 1"}) EXPECT_EQ(from_hex(bad), std::nullopt) << bad;
}

}  // namespace
}  // namespace onehop::cql
