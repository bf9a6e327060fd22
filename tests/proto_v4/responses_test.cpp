// What a server sends, from bytes laid out as in sections 2, 4.2 and 9 of the specification.
#include <gmock/gmock.h>

#include "onehop/proto_v4/rows.hpp"
#include "proto_v4/notation.hpp"

namespace onehop::cql {
namespace {

using test::wire;
using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;
using testing::VariantWith;

Response parse_bytes(Opcode opcode, std::string body, std::uint8_t flags = 0) {
  return parse_response({{.flags = flags, .opcode = opcode}, Bytes(std::move(body))});
}

// Also checks, for every example, that it is refused when cut at any byte and that surplus bytes are ignored.
Response parse(std::uint8_t opcode, const std::string& notation, std::uint8_t flags = 0) {
  const std::string body = wire(notation);
  for (std::size_t size = 0; size < body.size(); ++size) {
    EXPECT_THROW(parse_bytes(Opcode{opcode}, body.substr(0, size), flags), Malformed)
        << notation << " cut to " << size;
  }
  EXPECT_NO_THROW(parse_bytes(Opcode{opcode}, body, flags)) << notation;
  return parse_bytes(Opcode{opcode}, body + "surplus", flags);
}

template <class Message>
Message message(std::uint8_t opcode, const std::string& notation) {
  return std::get<Message>(parse(opcode, notation).message);
}

template <class Message>
Message result(const std::string& notation) {
  return message<Message>(0x08, notation);
}

TEST(Header, IsReadOnceAllOfItHasArrived) {
  const std::string bytes = wire("84 09 ffff 0c 00010203");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(parse_response_header(bytes.substr(0, size)));
  }
  EXPECT_THAT(*parse_response_header(bytes), FieldsAre(0x09, event_stream, Opcode::event, 0x010203));
}

TEST(Header, AnotherVersionIsRefusedAtItsFirstByte) {
  for (const char* start : {"82", "85 00 0000 00 00000000", "04", "'HTTP/1.1 400'"}) {
    EXPECT_THAT([&] { parse_response_header(wire(start)); }, ThrowsMessage<Malformed>(HasSubstr("v4")));
  }
}

TEST(Header, ABodyHasAtMost256MiB) {
  EXPECT_TRUE(parse_response_header(wire("84 00 0001 08 10000000")));
  EXPECT_THROW(parse_response_header(wire("84 00 0001 08 10000001")), Malformed);
  EXPECT_THROW(parse_response_header(wire("84 00 0001 08 ffffffff")), Malformed);
}

TEST(Response, Handshake) {
  EXPECT_TRUE(parse(0x02, "").as<Ready>());
  EXPECT_EQ(message<Authenticate>(0x03, "0004'Auth'").authenticator, "Auth");
  EXPECT_EQ(message<AuthChallenge>(0x0e, "00000001'c'").token, "c");
  EXPECT_EQ(message<AuthChallenge>(0x0e, "ffffffff").token, std::nullopt);
  EXPECT_EQ(message<AuthSuccess>(0x10, "00000000").token, "");
  EXPECT_EQ(message<AuthSuccess>(0x10, "ffffffff").token, std::nullopt);
  EXPECT_THAT(message<Supported>(0x06, "0002 0001'A' 0002 0003'lz4' 0001'x' 0001'B' 0000").options,
              ElementsAre(Pair("A", ElementsAre("lz4", "x")), Pair("B", IsEmpty())));
}

TEST(Response, PrefixesAreTraceThenWarningsThenPayloadEvenOnAnError) {
  Response response = parse(0x00,
                            "'0123456789abcdef'  0001 0004'slow'  0002 0001'a' 00000001'x' 0001'b' ffffffff"
                            "00002200 0003'bad'",
                            0x0e);
  EXPECT_EQ(response.trace_id, Codec<Uuid>::decode("0123456789abcdef"));
  EXPECT_THAT(response.warnings, ElementsAre("slow"));
  EXPECT_THAT(response.custom_payload, ElementsAre(Pair("a", "x"), Pair("b", std::nullopt)));
  EXPECT_EQ(response.as<ServerError>()->message, "bad");
}

TEST(Response, EachPrefixHasItsOwnFlag) {
  EXPECT_TRUE(parse(0x02, "'0123456789abcdef'", 0x02).trace_id);
  EXPECT_EQ(parse(0x02, "0001 0001'a' 00000000", 0x04).custom_payload.size(), 1U);
  EXPECT_EQ(parse(0x02, "0001 0001'w'", 0x08).warnings.size(), 1U);
}

TEST(Response, CompressionCoversThePrefixesAndEvenAnEmptyBody) {
  EXPECT_TRUE(parse_bytes(Opcode::ready, wire("00000000 00"), 0x01).as<Ready>());
  EXPECT_THAT(parse_bytes(Opcode::result, wire("00000009 90 0001 0001'w' 00000001"), 0x09).warnings,
              ElementsAre("w"));
}

TEST(Response, NonsenseIsRefusedWithItsCause) {
  const std::tuple<Opcode, std::string, std::string> cases[] = {
      {Opcode::query, "", "not a response"},
      {Opcode::result, "00000006", "kind of result"},
      {Opcode::event, "0004'NEWS'", "kind of event"},
      {Opcode::event, "000d'STATUS_CHANGE' 0002'UP' 03 010203 00002352", "IPv4"},
      {Opcode::result, "00000002 00000006 00000001 ffffffff 00000000", "paging state"},
      {Opcode::result, "00000002 00000004 ffffffff 00000000", "count"},
      {Opcode::result, "00000002 00000004 00000000 7fffffff", "count"},
      {Opcode::result, "00000002 00000004 7fffffff 00000001 00000000", "count"},
      {Opcode::result, "00000002 00000001 00000001 0000 0000 0000 0099", "unknown type 0x99"},
      {Opcode::result, "00000002 00000001 00000000 0000 0100'" + std::string(256, 't') + "'", "too long"},
      {Opcode::result, "00000004 0000 00000000 00000001 00000001 0001 0000", "names no marker"},
  };
  for (const auto& [opcode, body, cause] : cases) {
    EXPECT_THAT([&] { parse_bytes(opcode, wire(body)); }, ThrowsMessage<Malformed>(HasSubstr(cause))) << body;
  }
}

TEST(Result, VoidAndSetKeyspace) {
  EXPECT_TRUE(parse(0x08, "00000001").as<Void>());
  EXPECT_EQ(result<SetKeyspace>("00000003 0002'ks'").keyspace, "ks");
}

TEST(Result, PreparedGivesKeyMarkersInKeyOrder) {
  const auto prepared = result<Prepared>(
      "00000004 0002'id'  00000001 00000002 00000002 0001 0000 0001'k' 0001't' 0001'a' 0009 0001'b' 000d"
      "00000001 00000001 0001'k' 0001't' 0001'c' 0003");
  EXPECT_EQ(prepared.id, "id");
  EXPECT_THAT(prepared.key_markers, ElementsAre(1, 0));
  EXPECT_THAT(prepared.markers, ElementsAre(FieldsAre("k", "t", "a", DataType{TypeId::int32}),
                                            FieldsAre("k", "t", "b", DataType{TypeId::text})));
  EXPECT_THAT(prepared.columns, ElementsAre(FieldsAre("k", "t", "c", DataType{TypeId::blob})));

  EXPECT_THAT(result<Prepared>("00000004 0002'id' 00000000 00000000 00000000  00000004 00000000"),
              FieldsAre("id", IsEmpty(), IsEmpty(), IsEmpty()));
}

TEST(Result, ColumnsMayEachNameTheirTable) {
  EXPECT_THAT(
      result<Page>(
          "00000002 00000000 00000002 0001'k' 0001't' 0001'a' 0009 0001'l' 0001'u' 0001'b' 0009 00000000")
          .columns,
      ElementsAre(FieldsAre("k", "t", "a", _), FieldsAre("l", "u", "b", _)));
}

TEST(Result, AnEmptyPageMayHaveASuccessor) {
  EXPECT_THAT(result<Page>("00000002 00000003 00000001 00000002'ps' 0001'k' 0001't' 0001'a' 0009 00000000"),
              FieldsAre(1, 0, testing::SizeIs(1), "ps", _));
  EXPECT_THAT(result<Page>("00000002 00000006 00000003 00000002'ps' 00000000"),
              FieldsAre(3, 0, IsEmpty(), "ps", _));
}

DataType column_type(const std::string& notation) {
  return result<Page>("00000002 00000001 00000001 0000 0000 0000" + notation + "00000000").columns.at(0).type;
}

TEST(DataType, EveryIdHasItsCqlName) {
  const std::pair<const char*, const char*> types[] = {
      {"0001", "ascii"},   {"0002", "bigint"},    {"0003", "blob"},    {"0004", "boolean"},
      {"0005", "counter"}, {"0006", "decimal"},   {"0007", "double"},  {"0008", "float"},
      {"0009", "int"},     {"000b", "timestamp"}, {"000c", "uuid"},    {"000d", "text"},
      {"000e", "varint"},  {"000f", "timeuuid"},  {"0010", "inet"},    {"0011", "date"},
      {"0012", "time"},    {"0013", "smallint"},  {"0014", "tinyint"}, {"0000 0003'a.B'", "a.B"}};
  for (const auto& [notation, text] : types) EXPECT_EQ(to_string(column_type(notation)), text);
  EXPECT_EQ(to_string(column_type("0021 000d 0020 0031 0002 0009 0022 0003")),
            "map<text, list<tuple<int, set<blob>>>>");
}

TEST(DataType, AUserTypeHasNamedFields) {
  const DataType type = column_type("0020 0030 0002'ks' 0001'u' 0002 0001'a' 0009 0001'b' 000d");
  EXPECT_EQ(type.elements.at(0),
            (DataType{TypeId::udt, {{TypeId::int32}, {TypeId::text}}, "ks.u", {"a", "b"}}));
  EXPECT_TRUE(type.contains(TypeId::udt));
  EXPECT_FALSE(type.contains(TypeId::map));
}

TEST(DataType, NestingCannotOverflowTheStack) {
  std::string lists;
  for (int depth = 0; depth < 100'000; ++depth) lists += wire("0020");
  Reader in(lists);
  EXPECT_THAT([&] { read_data_type(in); }, ThrowsMessage<Malformed>(HasSubstr("nested")));
}

Page people() {
  return result<Page>(
      "00000002 00000001 00000002 0001'k' 0001't' 0002'id' 0009 0004'name' 000d  00000003"
      "00000004 00000001 00000003'ann'  00000004 00000002 ffffffff  00000004 00000003 00000000");
}

template <class Row>
std::vector<Row> collect(const Page& page) {
  std::vector<Row> rows;
  for (Row& row : Rows<Row>(page)) rows.push_back(std::move(row));
  return rows;
}

TEST(Rows, AreStructsOrTuplesAndTellNullFromEmpty) {
  struct Person {
    std::int32_t id;
    std::optional<std::string> name;
  };
  const auto expected = ElementsAre(FieldsAre(1, "ann"), FieldsAre(2, std::nullopt), FieldsAre(3, ""));
  EXPECT_THAT(collect<Person>(people()), expected);
  EXPECT_THAT((collect<std::tuple<std::int32_t, std::optional<std::string>>>(people())), expected);
}

TEST(Rows, BytesShareTheFrameAndKeepItAlive) {
  Page page = people();
  const char* in_frame = page.cells.data() + page.cells.view().find("ann");
  const Bytes name = *std::get<1>(collect<std::tuple<Raw, std::optional<Bytes>>>(page).at(0));
  page = {};
  EXPECT_EQ(static_cast<const void*>(name.data()), in_frame);
  EXPECT_EQ(name.view(), "ann");
}

template <class... T>
void expect_mismatch(const Page& page, const char* cause) {
  EXPECT_THAT([&] { collect<std::tuple<T...>>(page); }, ThrowsMessage<TypeMismatch>(HasSubstr(cause)));
}

TEST(Rows, TheWrongTypesAreRefusedWithTheirCause) {
  expect_mismatch<std::int32_t>(people(), "2 columns");
  expect_mismatch<float, Raw>(people(), "id does not suit int");
  expect_mismatch<std::int32_t, std::string>(people(), "null");
  expect_mismatch<std::int32_t>(result<Page>("00000002 00000004 00000002 00000000"), "other columns");
}

TEST(Event, NodeChanges) {
  EXPECT_THAT(message<NodeChange>(0x0c, "000f'TOPOLOGY_CHANGE' 0008'NEW_NODE' 04 7f000002 00002352"),
              FieldsAre("NEW_NODE", Inet{"127.0.0.2"}, 9042));
  EXPECT_THAT(message<NodeChange>(
                  0x0c, "000d'STATUS_CHANGE' 0004'DOWN' 10 00000000000000000000000000000001 00002352"),
              FieldsAre("DOWN", Inet{"::1"}, 9042));
}

TEST(Event, SchemaChangesAreAlsoResults) {
  const auto expect = [](const std::string& rest, const testing::Matcher<SchemaChange>& expected) {
    EXPECT_THAT(message<SchemaChange>(0x0c, "000d'SCHEMA_CHANGE' 0007'CREATED'" + rest), expected);
    EXPECT_THAT(result<SchemaChange>("00000005 0007'CREATED'" + rest), expected);
  };
  expect("0008'KEYSPACE' 0001'k'", FieldsAre("CREATED", "KEYSPACE", "k", "", IsEmpty()));
  expect("0005'TABLE' 0001'k' 0001't'", FieldsAre("CREATED", "TABLE", "k", "t", IsEmpty()));
  expect("0004'TYPE' 0001'k' 0001'u'", FieldsAre("CREATED", "TYPE", "k", "u", IsEmpty()));
  expect("0008'FUNCTION' 0001'k' 0001'f' 0001 0003'int'",
         FieldsAre(_, "FUNCTION", "k", "f", ElementsAre("int")));
  expect("0009'AGGREGATE' 0001'k' 0001'g' 0001 0003'int'",
         FieldsAre(_, "AGGREGATE", "k", "g", ElementsAre("int")));
}

template <class Detail>
Detail detail(const std::string& code, ErrorCode expected, const std::string& rest = "") {
  const auto error = message<ServerError>(0x00, "0000" + code + "0003'why'" + rest);
  EXPECT_THAT(error, FieldsAre(expected, "why", VariantWith<Detail>(_)));
  return std::get<Detail>(error.detail);
}

TEST(Error, MostHaveOnlyAMessageAsDoUnknownOnes) {
  using enum ErrorCode;
  const std::pair<const char*, ErrorCode> codes[] = {
      {"0000", server},        {"000a", protocol},         {"0100", bad_credentials},  {"1001", overloaded},
      {"1002", bootstrapping}, {"1003", truncate_failure}, {"2000", syntax},           {"2100", unauthorized},
      {"2200", invalid},       {"2300", config},           {"1700", ErrorCode{0x1700}}};
  for (const auto& [code, expected] : codes) detail<std::monostate>(code, expected);
}

TEST(Error, UnavailableHasRequiredFirstAndTimeoutsHaveItSecond) {
  EXPECT_THAT(detail<Shortfall>("1000", ErrorCode::unavailable, "0006 00000002 00000001"),
              FieldsAre(Consistency::local_quorum, 2, 1, 0, false, ""));
  EXPECT_THAT(detail<Shortfall>("1200", ErrorCode::read_timeout, "0004 00000001 00000002 05"),
              FieldsAre(Consistency::quorum, 2, 1, 0, true, ""));
  EXPECT_THAT(detail<Shortfall>("1100", ErrorCode::write_timeout, "0008 00000001 00000002 0003'CAS'"),
              FieldsAre(Consistency::serial, 2, 1, 0, false, "CAS"));
}

TEST(Error, FailuresAddACountAndAnyWriteTypeIsAccepted) {
  EXPECT_THAT(detail<Shortfall>("1300", ErrorCode::read_failure, "0005 00000001 00000003 00000002 00"),
              FieldsAre(Consistency::all, 3, 1, 2, false, ""));
  EXPECT_THAT(
      detail<Shortfall>("1500", ErrorCode::write_failure, "0005 00000001 00000003 00000002 0003'NEW'"),
      FieldsAre(Consistency::all, 3, 1, 2, false, "NEW"));
}

TEST(Error, OthersNameWhatTheyAreAbout) {
  EXPECT_THAT(detail<FunctionFailure>("1400", ErrorCode::function_failure, "0001'k' 0001'f' 0001 0003'int'"),
              FieldsAre("k", "f", ElementsAre("int")));
  EXPECT_THAT(detail<AlreadyExists>("2400", ErrorCode::already_exists, "0001'k' 0001't'"),
              FieldsAre("k", "t"));
  EXPECT_EQ(detail<Unprepared>("2500", ErrorCode::unprepared, "0002'id'").id, "id");
}

}  // namespace
}  // namespace onehop::cql
