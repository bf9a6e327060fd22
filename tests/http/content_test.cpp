// Ranges and conditional requests, as RFC 9110 has them.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "http/fixture.hpp"
#include "onehop/http/etag.hpp"
#include "onehop/http/range.hpp"

namespace onehop::http {
namespace {

using enum Selection::Kind;

// Checks a selection against the positions below `size` that `wanted` accepts.
void check_selection(const std::string& header, std::uint64_t size,
                     const std::function<bool(std::uint64_t)>& wanted) {
  std::vector<std::uint64_t> positions;
  for (std::uint64_t i = 0; i < size; ++i) {
    if (wanted(i)) positions.push_back(i);
  }
  const Selection expected = positions.empty() ? Selection{unsatisfiable, {}}
                                               : Selection{part, {positions.front(), positions.size()}};
  RC_ASSERT(select_range(header, size) == expected);
}

RC_GTEST_PROP(Range, SelectsThePositionsThatItNames, ()) {
  const auto small = rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, 12));
  const std::uint64_t size = *small + 1;
  const std::uint64_t first = *small;
  const std::uint64_t last = first + *small;
  check_selection(fmt::format("bytes={}-{}", first, last), size,
                  [&](auto i) { return i >= first && i <= last; });
  check_selection(fmt::format("bytes={}-", first), size, [&](auto i) { return i >= first; });
  check_selection(fmt::format("bytes=-{}", first), size, [&](auto i) { return i + first >= size; });
}

RC_GTEST_PROP(Range, NeverLeavesTheContent, (std::uint64_t size)) {
  const auto spec =
      *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::elementOf(std::string("019--, "))));
  const ByteRange range = select_range("bytes=" + spec, size).range;
  RC_ASSERT(range.offset <= size);
  RC_ASSERT(range.length <= size - range.offset);
}

TEST(Range, IgnoresWhatItCannotServe) {
  for (const char* header : {"", "bytes", "bytes=", "bytes=-", "bytes=5", "bytes=5-4", "bytes=0-1,3-4",
                             "bytes=a-b", "bytes=+1-2", "bytes=1--2", "bytes=1 - 2", "items=0-1"}) {
    EXPECT_EQ(select_range(header, 10), (Selection{whole, {0, 10}})) << header;
  }
}

TEST(Range, TakesHugeNumbersAndLooseLists) {
  EXPECT_EQ(select_range("bytes=2-99999999999999999999999", 10), (Selection{part, {2, 8}}));
  EXPECT_EQ(select_range("bytes=-99999999999999999999999", 10), (Selection{part, {0, 10}}));
  EXPECT_EQ(select_range("bytes=18446744073709551617-", 10).kind, unsatisfiable);
  EXPECT_EQ(select_range("BYTES=, 1-2 ,", 10), (Selection{part, {1, 2}}));
}

RC_GTEST_PROP(EtagList, MatchesJustItsMembers, ()) {
  const auto tag =
      rc::gen::resize(2, rc::gen::container<std::string>(rc::gen::elementOf(std::string("a,*"))));
  const std::string wanted = *tag;
  std::string list;
  bool listed = false;
  bool listed_as_strong = false;
  for (int left = *rc::gen::inRange(0, 6); left > 0; --left) {
    const std::string member = *tag;
    const bool weak = *rc::gen::arbitrary<bool>();
    list +=
        fmt::format("{}\"{}\"{}", weak ? "W/" : "", member, *rc::gen::element<std::string>(",", " , ", ",,"));
    listed |= member == wanted;
    listed_as_strong |= member == wanted && !weak;
  }
  RC_ASSERT(etag_list_matches(list, wanted, Comparison::weak) == listed);
  RC_ASSERT(etag_list_matches(list, wanted, Comparison::strong) == listed_as_strong);
}

TEST(EtagList, AMalformedOneMatchesNothing) {
  for (const char* list : {"a", "\"a", "\"a\" \"b\"", "\"a\", b", "w/\"a\"", "W/", "*, \"a\""}) {
    EXPECT_FALSE(etag_list_matches(list, "a", Comparison::weak)) << list;
  }
}

using ContentReply = ServerTest;

TEST_F(ContentReply, CannotRunAsAPage) {
  Reply reply = ask(head("GET /content"));
  EXPECT_EQ(reply.body, "0123456789");
  EXPECT_EQ(reply.headers["ETag"], "\"tag\"");
  EXPECT_EQ(reply.headers["Accept-Ranges"], "bytes");
  EXPECT_EQ(reply.headers["Content-Type"], "application/octet-stream");
  EXPECT_EQ(reply.headers["Content-Security-Policy"], "sandbox");
}

TEST_F(ContentReply, ConditionsAreTakenInTheirOrder) {
  const std::vector<std::pair<std::string, int>> cases{
      {"If-Match: \"tag\"", 206},
      {"If-Match: *", 206},
      {"If-Match: W/\"tag\"", 412},
      {"If-Match: \"other\"\r\nIf-None-Match: \"tag\"", 412},
      {"If-None-Match: \"other\"", 206},
      {"If-None-Match: \"other\"\r\nIf-None-Match: W/\"tag\"", 304},
      {"If-None-Match: *", 304},
      {"If-Range: \"tag\"", 206},
      {"If-Range: W/\"tag\"", 200},
      {"If-Range: \"other\"", 200},
      {"If-Range: Sun, 06 Nov 1994 08:49:37 GMT", 200},
  };
  Client client = connect();
  for (const auto& [headers, status] : cases) {
    EXPECT_EQ(client.ask(head("GET /content", headers + "\r\nRange: bytes=1-2\r\n")).status, status)
        << headers;
  }
}

TEST_F(ContentReply, NotModifiedHasTheTagAndNoLength) {
  Reply reply = ask(head("GET /content", "If-None-Match: \"tag\"\r\n"));
  EXPECT_EQ(reply.headers["ETag"], "\"tag\"");
  EXPECT_FALSE(reply.headers.contains("Content-Length"));
}

TEST_F(ContentReply, RangesAreDescribed) {
  Reply partial = ask(head("GET /content", "Range: bytes=-3\r\n"));
  EXPECT_EQ(partial.body, "789");
  EXPECT_EQ(partial.headers["Content-Range"], "bytes 7-9/10");

  Reply beyond = ask(head("GET /content", "Range: bytes=10-\r\n"));
  EXPECT_EQ(beyond.problem(), "range-not-satisfiable");
  EXPECT_EQ(beyond.headers["Content-Range"], "bytes */10");
}

TEST_F(ContentReply, HeadIgnoresRange) {
  Client client = connect();
  client.send(head("HEAD /content", "Range: bytes=0-0\r\nConnection: close\r\n"));
  Reply reply = client.read_head();
  EXPECT_EQ(reply.status, 200);
  EXPECT_EQ(reply.headers["Content-Length"], "10");
  EXPECT_EQ(client.read_rest(), "");
}

TEST_F(ContentReply, EmptyContentHasNoParts) {
  EXPECT_EQ(ask(head("GET /content?bytes=")).headers["Content-Length"], "0");
  EXPECT_EQ(ask(head("GET /content?bytes=", "Range: bytes=-1\r\n")).status, 200);
  EXPECT_EQ(ask(head("GET /content?bytes=", "Range: bytes=0-\r\n")).status, 416);
}

}  // namespace
}  // namespace onehop::http
