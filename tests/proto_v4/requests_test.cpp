// What the client sends, byte for byte, and the framing that both directions share.
#include "onehop/proto_v4/requests.hpp"

#include <random>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "onehop/proto_v4/scalars.hpp"
#include "proto_v4/notation.hpp"

namespace onehop::cql {
namespace {

using namespace std::string_view_literals;
using test::wire;

std::string frame(const Request& request, bool lz4 = false) {
  std::string out;
  append_frame(out, 1, request, lz4);
  return out;
}

std::string body(const Request& request) {
  return frame(request).substr(header_size);
}

TEST(Request, HeaderHasVersionFlagsStreamOpcodeAndLength) {
  std::string out = "earlier";
  append_frame(out, 32767, {Options{}});
  EXPECT_EQ(out, wire("'earlier' 04 00 7fff 05 00000000"));
}

TEST(Request, Handshake) {
  EXPECT_EQ(frame({Startup{{{"CQL_VERSION", "3.0.0"}}}}),
            wire("04 00 0001 01 00000016  0001 000b'CQL_VERSION' 0005'3.0.0'"));
  EXPECT_EQ(frame({AuthResponse{password_token("ann", "pw")}}),
            wire("04 00 0001 0f 0000000b  00000007 00'ann' 00'pw'"));
  EXPECT_EQ(body({AuthResponse{std::nullopt}}), wire("ffffffff"));
  EXPECT_EQ(frame({Register{{"STATUS_CHANGE", "SCHEMA_CHANGE"}}}),
            wire("04 00 0001 0b 00000020  0002 000d'STATUS_CHANGE' 000d'SCHEMA_CHANGE'"));
}

TEST(Request, QueryPrepareAndExecute) {
  EXPECT_EQ(frame({Query{"USE k"}}), wire("04 00 0001 07 0000000c  00000005'USE k' 0001 00"));
  EXPECT_EQ(frame({Prepare{"USE k"}}), wire("04 00 0001 09 00000009  00000005'USE k'"));
  EXPECT_EQ(frame({Execute{"id", {{Consistency::local_one}}}}),
            wire("04 00 0001 0a 00000007  0002'id' 000a 00"));
}

TEST(Request, EachParameterHasItsOwnFlag) {
  const Values values = Values::of(true);
  const auto tail = [](const Parameters& parameters) { return body({Execute{"", parameters}}).substr(4); };
  EXPECT_EQ(tail({.values = &values}), wire("01 0001 00000001 01"));
  EXPECT_EQ(tail({.skip_metadata = true}), wire("02"));
  EXPECT_EQ(tail({.page_size = 256}), wire("04 00000100"));
  EXPECT_EQ(tail({.paging_state = "ps"}), wire("08 00000002'ps'"));
  EXPECT_EQ(tail({{.serial = Consistency::serial}}), wire("10 0008"));
  EXPECT_EQ(tail({{.timestamp = 258}}), wire("20 0000000000000102"));
}

TEST(Request, ParametersComeInTheSpecifiedOrder) {
  const Values values = Values::of(std::int32_t{7}, std::optional<bool>());
  const std::vector<std::string> names{"a", "b"};
  const Parameters all{
      {Consistency::local_quorum, Consistency::local_serial, 5}, &values, names, true, 100, "ps"};
  EXPECT_EQ(body({Query{"q", all}}),
            wire("00000001'q' 0006 7f  0002 0001'a' 00000004 00000007 0001'b' fffffffe"
                 "00000064  00000002'ps'  0009  0000000000000005"));
}

TEST(Request, Batch) {
  const Values values = Values::of("v"sv);
  const Batch batch{BatchType::unlogged,
                    {{true, "id", &values}, {false, "q"}},
                    {Consistency::quorum, Consistency::serial, 5}};
  EXPECT_EQ(frame({batch}), wire("04 00 0001 0d 00000024  01 0002  01 0002'id' 0001 00000001'v'"
                                 "00 00000001'q' 0000  0004 30 0008 0000000000000005"));
  EXPECT_EQ(body({Batch{BatchType::logged}}), wire("00 0000 0001 00"));
  EXPECT_EQ(body({Batch{BatchType::counter}}), wire("02 0000 0001 00"));
}

TEST(Request, TracingIsOnlyAFlagAndACustomPayloadComesFirst) {
  const CustomPayload payload{{"a", "x"}, {"b", std::nullopt}};
  EXPECT_EQ(frame({Prepare{"q"}, true}), wire("04 02 0001 09 00000005  00000001'q'"));
  EXPECT_EQ(frame({Prepare{"q"}, false, &payload}),
            wire("04 04 0001 09 00000016  0002 0001'a' 00000001'x' 0001'b' ffffffff  00000001'q'"));
}

TEST(Values, UnsetNullAndEmptyDiffer) {
  const Values values = Values::of(std::optional<bool>(), Nullable<bool>(), ""sv, Nullable<bool>(true));
  EXPECT_EQ(values.bytes(), wire("fffffffe ffffffff 00000000 00000001 01"));
  EXPECT_EQ(values[0], std::nullopt);
  EXPECT_EQ(values[1], std::nullopt);
  EXPECT_EQ(values[2], ""sv);
  EXPECT_EQ(values[3], "\x01"sv);
}

TEST(Values, AValueThatCannotBeEncodedLeavesNoTrace) {
  Values values = Values::of(true);
  EXPECT_THROW(values.add(Inet{"nonsense"}), TypeMismatch);
  EXPECT_EQ(values.size(), 1U);
  EXPECT_EQ(values.bytes(), wire("00000001 01"));
}

template <class Error>
void expect_refused(const Request& request) {
  std::string out = "earlier";
  EXPECT_THROW(append_frame(out, 1, request), Error);
  EXPECT_EQ(out, "earlier");
}

TEST(Limits, ShortsAreUnsignedAndDoNotWrap) {
  EXPECT_EQ(body({Execute{std::string(65535, 'x')}}).substr(0, 3), wire("ffff 'x'"));
  expect_refused<TooLarge>({Execute{std::string(65536, 'x')}});

  Values values;
  while (values.size() < 65535) values.add(true);
  EXPECT_EQ(body({Execute{"", {.values = &values}}}).substr(4, 3), wire("01 ffff"));
  values.add(true);
  expect_refused<TooLarge>({Execute{"", {.values = &values}}});

  Batch batch{.entries = std::vector<Batch::Entry>(65535)};
  EXPECT_EQ(body({batch}).substr(0, 3), wire("00 ffff"));
  batch.entries.emplace_back();
  expect_refused<TooLarge>({batch});
}

TEST(Limits, ARequestHasAtMost16MiB) {
  std::string text((16 << 20) - header_size - 4, 'x');
  EXPECT_EQ(frame({Prepare{text}}).size(), 16U << 20);
  text += 'x';
  expect_refused<TooLarge>({Prepare{text}});
}

TEST(Limits, NamesMustMatchValues) {
  const Values values = Values::of(true, false);
  const std::vector<std::string> names{"a"};
  expect_refused<std::invalid_argument>({Query{"q", {.values = &values, .value_names = names}}});
}

TEST(Consistency, NamesAndCodesAgreeWithTheSpecification) {
  std::uint16_t code = 0;
  for (const std::string_view text : {"ANY", "ONE", "TWO", "THREE", "QUORUM", "ALL", "LOCAL_QUORUM",
                                      "EACH_QUORUM", "SERIAL", "LOCAL_SERIAL", "LOCAL_ONE"}) {
    const Consistency level{code++};
    EXPECT_EQ(name(level), text);
    EXPECT_EQ(parse_consistency(text), level);
    EXPECT_EQ(is_local(level), text.starts_with("LOCAL_"));
  }
  EXPECT_EQ(name(Consistency{code}), "UNKNOWN");
  EXPECT_EQ(parse_consistency("MOST"), std::nullopt);
}

TEST(Lz4, ABodyIsItsPlainLengthAndOneRawBlock) {
  EXPECT_EQ(decompress_body(wire("00000003 30'abc'")).view(), "abc");
  EXPECT_EQ(decompress_body(wire("00000012 18'a' 0100 50'bbbbb'")).view(), "aaaaaaaaaaaaabbbbb");
  EXPECT_EQ(decompress_body(wire("00000000 00")).view(), "");
}

TEST(Lz4, ABodyThatLiesIsRefused) {
  for (const char* bad : {"000000", "00000002 30'abc'", "00000004 30'abc'", "00000003 30'ab'", "0fffffff 00",
                          "ffffffff 30'abc'", "00000012 18'a' 0900 50'bbbbb'"}) {
    EXPECT_THROW(decompress_body(wire(bad)), Malformed) << bad;
  }
}

TEST(Lz4, StartupAndWhatWouldNotShrinkGoPlain) {
  std::string noise;
  std::minstd_rand random;
  while (noise.size() < 4096) noise += static_cast<char>(random() >> 8);
  for (const Request& request :
       {Request{Startup{{{"k", std::string(4096, 'x')}}}}, Request{Options{}},
        Request{Prepare{"small small small small small"}}, Request{Prepare{noise}}}) {
    EXPECT_EQ(frame(request, true), frame(request));
  }
}

RC_GTEST_PROP(Lz4, ACompressedFrameHoldsThePlainBody,
              (const std::string& earlier, const std::string& motif)) {
  std::string text;
  while (text.size() < 2000) text += motif + '.';
  std::string out = earlier;
  append_frame(out, 1, {Prepare{text}, true}, true);

  Reader in(out);
  RC_ASSERT(std::string(in.raw(earlier.size() + 5)) == earlier + wire("04 03 0001 09"));
  const std::string_view compressed = *in.cell();
  RC_ASSERT(in.rest().empty());
  RC_ASSERT(compressed.size() < text.size());
  RC_ASSERT(std::string(decompress_body(compressed)) == body({Prepare{text}}));
}

}  // namespace
}  // namespace onehop::cql
