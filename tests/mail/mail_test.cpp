// Mail through the real program.
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>
#include <malloc.h>

#include "mail/support.hpp"
#include "onehop/store/digest.hpp"
#include "onehop/store/mail/gmime.hpp"
#include "onehop/store/mail/row_limit.hpp"

namespace onehop::test {
namespace {

using std::string;
using store::mail::RowLimit;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Charsets, ThatAreMadeUpAreNotKeptForEver) {
  const auto in_use = [] { return ::mallinfo2().uordblks; };
  const std::size_t before = in_use();
  if (before == 0) GTEST_SKIP() << "this allocator keeps no statistics";
  for (int i = 0; i < 40'000; ++i) {
    const string name = fmt::format("x-{:0>100}", i);
    store::mail::parse_header(fmt::format("Content-Type: text/plain; name*={}a''b", name));
    ASSERT_EQ(store::mail::to_utf8("caf\xe9", name), "café");
  }
  EXPECT_LT(in_use(), before + (8 << 20));
  EXPECT_EQ(store::mail::to_utf8("\xb0\xa1", "ks_c_5601-1987"), "가") << "GMime's own aliases are back";
}

// Each test has an owner of its own, with an inbox.
class Mail : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    cluster.emplace(node::ClusterOptions{.heap_mib = 1024, .nodetool = true});
    running.emplace(using_node(cluster->access(), {"--set=cache.size=0", "--set=mail.max_size=8MiB",
                                                   "--set=server.idle_timeout=1h", "--threads=1"}));
  }
  static void TearDownTestSuite() {
    running.reset();
    cluster.reset();
  }
  void SetUp() override { owner.create("inbox"); }

  Posted round_trip(const string& raw) {
    Posted message = owner.post("inbox", raw);
    EXPECT_TRUE(owner.get(message.path + "/raw") == raw) << raw.substr(0, 400);
    EXPECT_EQ(message.object.at("size"), raw.size());
    return message;
  }

  std::int64_t increase(const string& metric, const std::function<void()>& work) const {
    const std::int64_t before = server.metric(metric);
    work();
    return server.metric(metric) - before;
  }

  // Leaves the samples that this many times 4,096 rows would. `update` ends in the partition's key.
  static void plant_samples(const string& update, std::size_t count) {
    std::vector<int> generations(count);
    std::iota(generations.begin(), generations.end(), -static_cast<int>(count));
    cluster->access().query(fmt::format("UPDATE onehop.{} AND path = '' AND generation IN ({})", update,
                                        fmt::join(generations, ",")));
  }

  // The name of a mailbox of the owner's whose row in this partition is sampled.
  string sampled_mailbox(std::string_view key) const {
    const auto salt = cql::Codec<cql::Uuid>::decode(
        cluster->access().query("SELECT incarnation FROM onehop.onehop_schema").at(0));
    for (int i = 0;; ++i) {
      if (RowLimit::sample_of(salt, key, fmt::format("{}:m{}", name, i), 0)) return fmt::format("m{}", i);
    }
  }

  static inline std::optional<node::Cluster> cluster;
  static inline std::optional<Server> running;
  const Server& server = running->ready();
  string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  User owner{server, name};
  const string inbox = "/v1/mailboxes/" + name + ":inbox";
  const string small = message_with(base64(random_bytes(3000, 1)));
};

TEST_F(Mail, RealMessagesComeBackExactlyAndAgreeWithPythonsParser) {
  const char* data = secure_getenv("ONEHOP_TEST_DATA");
  if (data == nullptr) GTEST_SKIP() << "ONEHOP_TEST_DATA is not set";
  const node::TempDir scratch;
  std::size_t compared = 0;
  for (const auto& file : std::filesystem::directory_iterator(std::filesystem::path(data) / "mail")) {
    const string lf = boost::replace_all_copy(node::read_file(file), "\r\n", "\n");
    for (const string& raw : {lf, boost::replace_all_copy(lf, "\n", "\r\n")}) {
      SCOPED_TRACE(file.path().filename().string() + (raw == lf ? " LF" : " CRLF"));
      const Posted message = round_trip(raw);
      node::write_file(scratch.path() / "message", raw);
      const json::value expected =
          json::parse(node::output_of({{"python3", ONEHOP_REFERENCE_PARSER, scratch.path() / "message"}}));
      ASSERT_EQ(message.object.at("attachments").as_array().size(), expected.as_array().size());
      for (std::size_t i = 0; const json::value& theirs : expected.as_array()) {
        for (const char* field : {"name", "type", "cid"})
          EXPECT_EQ(message.object.at("attachments").at(i).at(field), theirs.at(field));
        const string bytes = owner.get(message.attachment(i++));
        if (theirs.at("sha256").is_null()) {
          EXPECT_THAT(raw, HasSubstr("\n" + bytes + (raw == lf ? "\n--" : "\r\n--")));
        } else {
          EXPECT_EQ(store::Digest::of(bytes).hex(), text_of(theirs.at("sha256")));
        }
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 30);
}

TEST_F(Mail, HeadersBodiesAndAttachmentsAreDecoded) {
  const string attached =
      "Subject: inner\nContent-Type: multipart/mixed; boundary=in\n\n--in\n\nhi\n--in--\n";
  const Posted message = round_trip(
      "From: =?iso-8859-1?q?Andr=E9?= <andre@example.org>\nTo: team: a@example.org, B <b@example.org>;\n"
      "Subject: =?utf-8?b?w6lhdQ==?=\n folded\nDate: Tue, 1 Jul 2003 10:52:37 +0200\nMessage-ID: "
      "<1@example.org>\n"
      "Content-Type: multipart/mixed; boundary=out\n\npreamble\n--out\n"
      "Content-Type: multipart/alternative; boundary=out2\n\n--out2\n"
      "Content-Type: text/plain; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\ncaf=E9 "
      "=\nnoir\n"
      "--out2\nContent-Type: text/html\nContent-Transfer-Encoding: base64\n\n" +
      base64(string(20'000, 'h')) +
      "--out2--\n--out \nContent-Type: image/GIF\nContent-ID: <logo>\n\nGIF\n"
      "--out\nContent-Type: message/rfc822\nContent-Disposition: attachment; "
      "filename*=utf-8''%E2%82%AC.eml\n\n" +
      attached + "\n--out\n\nbye");
  json::object object = json::parse(owner.get(message.path)).as_object();
  EXPECT_EQ(object, message.object);
  for (const char* field : {"id", "size", "received"}) object.erase(field);
  for (json::value& attachment : object.at("attachments").as_array()) attachment.as_object().erase("id");
  EXPECT_EQ(
      object,
      json::parse(R"({"subject": "éau folded", "from": [{"name": "André", "email": "andre@example.org"}],
      "to": [{"name": null, "email": "a@example.org"}, {"name": "B", "email": "b@example.org"}], "cc": [],
      "date": "2003-07-01T08:52:37Z", "message_id": "1@example.org", "attachments": [
        {"name": null, "type": "image/gif", "size": 3, "inline": true, "cid": "logo"},
        {"name": "€.eml", "type": "message/rfc822", "size": 75, "inline": false, "cid": null}]})"));
  EXPECT_EQ(json::parse(owner.get(message.path + "/body")),
            (json::value{{"text", "café noir\nbye"}, {"html", string(20'000, 'h')}}));
  EXPECT_EQ(owner.get(message.attachment(1)), attached);
}

TEST_F(Mail, AnyEncodingAndAnyRangeComeBackExactly) {
  std::mt19937 random(1);
  const string bytes = random_bytes(600'001, 2);
  string ragged;
  for (const char digit : base64(bytes, 76, ""))
    ragged.append(1, digit).append(random() % 60 == 0 ? " \n" : "");
  const string unpadded = boost::replace_all_copy(base64(bytes), "=", "");
  for (const string& encoded :
       {base64(bytes, 1, "\n"), base64(bytes, 75), base64(bytes, 76, ""), ragged, unpadded,
        "\r\n" + base64(bytes, 64, "\r\n\r\n"), base64(bytes, 76, "\n "), base64(bytes, 76, "!\n")}) {
    const string raw = message_with(encoded);
    const Posted message = round_trip(raw);
    EXPECT_TRUE(owner.get(message.attachment()) == bytes) << encoded.substr(0, 100);
    for (const auto& [path, whole] :
         {std::pair(message.path + "/raw", &raw), {message.attachment(), &bytes}}) {
      const std::size_t first = random() % whole->size();
      const std::size_t last = first + random() % (whole->size() - first);
      EXPECT_TRUE(owner.ask("GET " + path, "", fmt::format("Range: bytes={}-{}\r\n", first, last)).body ==
                  whole->substr(first, last + 1 - first));
    }
  }
  for (const auto& [encoding, encoded, decoded] :
       std::vector<std::array<string, 3>>{{"base64", "", ""},
                                          {"base64", "\r\n", ""},
                                          {"base64", "QR==", "A"},
                                          {"binary", bytes, bytes},
                                          {"quoted-printable", "a=3D=\r\nb", "a=b"},
                                          {"x-uuencode", "begin 644 a\n#0V%T\n`\nend\n", "Cat"}}) {
    EXPECT_TRUE(owner.get(round_trip(message_with(encoded, "", encoding)).attachment()) == decoded)
        << encoding;
  }
  for (const string& raw :
       {bytes, string(), string(2'000'000, 'x'), small.substr(0, 90), string("a:\0\xff\r", 5)})
    owner.get(round_trip(raw).path + "/body");
}

TEST_F(Mail, ARangeMayStartAnywhereInBase64AndReadsOnlyItsOwnChunks) {
  const auto expect_range = [&](const Posted& message, const string& raw, std::size_t first) {
    const string range = fmt::format("Range: bytes={}-{}\r\n", first, first + 13);
    EXPECT_EQ(owner.ask("GET " + message.path + "/raw", "", range).body, raw.substr(first, 14)) << first;
  };
  const string bytes = random_bytes(70, 5);
  for (const string& encoded : {"\r\n" + base64(bytes, 7, " \r\n"), base64(bytes, 76, ""),
                                boost::replace_all_copy(base64(bytes, 9), "=", "")}) {
    const string raw = message_with(encoded);
    const Posted message = round_trip(raw);
    for (std::size_t first = raw.find(encoded); first < raw.size(); ++first)
      expect_range(message, raw, first);
  }

  const string raw = message_with(base64(random_bytes(4 << 20, 6)));
  const Posted message = round_trip(raw);
  for (std::size_t back = 9; back < 20; ++back)
    EXPECT_LT(increase("cql_requests_total", [&] { expect_range(message, raw, raw.size() - back); }), 8);
}

TEST_F(Mail, WhatIsBeyondALimitOrMalformedIsRefusedWithTheCause) {
  const auto refusal = [&](const string& raw) {
    return User(server, name).expect(413, "POST " + inbox + "/messages", raw);
  };
  string wide = "Content-Type: multipart/mixed; boundary=b\n\n";
  for (int i = 0; i < 2000; ++i) wide += "--b\nContent-Type: a/b\n\nx\n";
  EXPECT_EQ(round_trip(wide).object.at("attachments").as_array().size(), 2000);
  EXPECT_THAT(refusal(wide + "--b\n\nx"), HasSubstr("2000 parts"));
  string deep;
  for (int i = 0; i < 51; ++i)
    deep += fmt::format("Content-Type: multipart/mixed; boundary={0}\n\n--{0}\n", i);
  EXPECT_THAT(refusal(deep + "x"), HasSubstr("50 levels"));
  EXPECT_THAT(refusal("To: " + string(2 << 20, 'a')), HasSubstr("headers"));
  EXPECT_THAT(refusal(string((8 << 20) + 1, 'x')), HasSubstr("8388608"));
  const auto repeated = [](std::string_view piece) {
    return fmt::to_string(fmt::join(std::vector(100'000, piece), ""));
  };
  EXPECT_THAT(refusal("Subject: " + repeated("=?a?q?x ")), HasSubstr("encoded words"));
  EXPECT_EQ(round_trip("To: " + repeated("a:")).object.at("to"), json::array());
  EXPECT_EQ(owner.list(inbox + "/messages").size(), 2);

  EXPECT_EQ(server.ask("GET /v1/mailboxes").problem(), "no-user");
  EXPECT_EQ(User(server, "a:b").ask("GET /v1/mailboxes").problem(), "bad-name");
  EXPECT_EQ(owner.ask("PUT /v1/mailboxes/%FF", "{}").problem(), "bad-name");
  EXPECT_EQ(owner.ask("PUT " + inbox, R"({"reader": []})").problem(), "bad-field");
  EXPECT_EQ(owner.ask("GET " + inbox + "/messages?cursor=00").problem(), "bad-cursor");
  EXPECT_EQ(owner.ask("GET /v1/mailboxes?cursor=00000000ff").problem(), "bad-cursor");
  EXPECT_EQ(owner.ask("POST " + inbox + "/messages?received=infinite-future").problem(), "bad-time");
}

TEST_F(Mail, TextInAWrongOrUnknownCharsetStaysReadable) {
  for (const auto& [charset, text, expected] :
       std::vector<std::array<string, 3>>{{"us-ascii", "é", "é"},
                                          {"unknown", "\x80 5", "€ 5"},
                                          {"utf-8", "é\xff", "é\ufffd"},
                                          {"shift_jis", "\x82\xa0\xff!", "あ!"}}) {
    const Posted message =
        round_trip(fmt::format("Content-Type: text/plain; charset={}\n\n{}", charset, text));
    EXPECT_EQ(text_of(json::parse(owner.get(message.path + "/body")).at("text")), expected);
  }
}

TEST_F(Mail, APostWithoutRoomBesideAnotherIsToldToRetry) {
  const Server tight(using_node(cluster->access(), {"--set=mail.memory=1MiB", "--threads=1"}));
  const string half(700'000, 'x');
  const string piece = fmt::format("{:x}\r\n{}\r\n", half.size(), half);
  http::Client slow(tight.ready().port());
  slow.send(http::head("POST " + inbox + "/messages",
                       "Transfer-Encoding: chunked\r\nOnehop-User: " + name + "\r\n") +
            piece);
  // Each of these is a turn of the server's loop, in which it reads what has arrived.
  for (int i = 0; i < 100; ++i) tight.ask("GET /healthz");
  User(tight, name).expect(503, "POST " + inbox + "/messages", half);
  const Posted message{json::parse(slow.ask(piece + "0\r\n\r\n").body)};
  EXPECT_TRUE(owner.get(message.path + "/raw") == half + half);
}

TEST_F(Mail, NamesAndTypesStayTextInHeaders) {
  const Posted message = round_trip(
      "Content-Type: text/html; charset*=''a%0D%0AX:1\n"
      "Content-Disposition: inline; filename*=utf-8''..%2F%22%0D%0ASet-Cookie:%C3%A9.html\n\n<script>");
  http::Reply reply = owner.ask("GET " + message.attachment());
  EXPECT_EQ(reply.headers["Content-Type"], "text/html");
  EXPECT_EQ(
      reply.headers["Content-Disposition"],
      R"(attachment; filename="..____Set-Cookie:__.html"; filename*=UTF-8''.._%22__Set-Cookie%3A%C3%A9.html)");
  EXPECT_EQ(reply.headers["Content-Security-Policy"], "sandbox");
  EXPECT_EQ(reply.headers["X-Content-Type-Options"], "nosniff");
}

TEST_F(Mail, RightsDecideAndWhatIsHiddenLooksAbsent) {
  User reader(server, "reader");
  User writer(server, "writer");
  User stranger(server, "stranger");
  owner.expect(200, "PUT " + inbox, R"({"readers": ["reader"], "writers": ["writer"]})");
  const Posted message = writer.post(name + ":inbox", small);
  const string filing = inbox + "/messages/" + message.id;
  for (User* user : {&owner, &reader, &writer}) user->expect_everywhere(200, message);
  EXPECT_THAT(reader.list("/v1/mailboxes"), ElementsAre(name + ":inbox"));
  for (const string& line : {"POST " + inbox + "/messages", "PUT " + filing, "DELETE " + filing}) {
    reader.expect(403, line);
    stranger.expect(404, line);
  }
  for (const string& line : {"PUT " + inbox, "DELETE " + inbox}) writer.expect(403, line);
  stranger.expect_everywhere(404, message);
  for (const auto& [hidden, absent] : {std::pair(message.path, "/v1/messages/" + string(32, 'a')),
                                       {message.attachment(), "/v1/attachments/x"},
                                       {inbox, inbox + "2"}}) {
    EXPECT_EQ(stranger.expect(404, "GET " + hidden), stranger.expect(404, "GET " + absent));
  }
  stranger.create("loot");
  stranger.expect(404, "PUT /v1/mailboxes/loot/messages/" + message.id);

  reader.create("kept");
  reader.file("kept", message.id);
  owner.expect(200, "PUT " + inbox, "{}");
  writer.expect_everywhere(404, message);
  EXPECT_THAT(writer.list("/v1/mailboxes"), IsEmpty());
  owner.expect(204, "DELETE " + inbox);
  owner.create("inbox");
  EXPECT_THAT(owner.list(inbox + "/messages"), IsEmpty());
  owner.expect_everywhere(404, message);
  reader.expect_everywhere(200, message);
  reader.unfile("kept", message.id);
  reader.expect_everywhere(404, message);
  reader.expect(404, "PUT /v1/mailboxes/kept/messages/" + message.id);
}

TEST_F(Mail, AListIsLastReceivedFirstAtEveryPageSize) {
  std::vector<string> expected;
  for (const char* time :
       {"1969-12-31T23:00:00Z", "1000", "2020-01-01T00:30:00+01:00", "2020-01-01T00:00:00Z"})
    expected.insert(expected.begin(), owner.post("inbox", small, fmt::format("?received={}", time)).id);
  for (int i = 0; i < 5; ++i) expected.insert(expected.begin(), owner.post("inbox", small).id);
  owner.unfile("inbox", expected[2]);
  expected.erase(expected.begin() + 2);
  owner.file("inbox", expected[0]);
  for (const std::size_t limit : {1, 3, 8, 100}) EXPECT_EQ(owner.list(inbox + "/messages", limit), expected);
}

TEST_F(Mail, AnAttachmentIsStoredOnceAtAnyLineWidth) {
  const auto store_size = [] {
    std::uintmax_t size = 0;
    for (const auto& file : flushed_files((*cluster)[0], "onehop")) size += file_size(file);
    return static_cast<std::int64_t>(size);
  };
  const string bytes = random_bytes(1 << 20, 3);
  const std::array forms{base64(bytes), base64(bytes, 72, "\n"), base64(bytes, 64), base64(bytes, 998),
                         base64(bytes, 61)};
  (*cluster)[0].nodetool({"disableautocompaction"});
  const std::int64_t before = store_size();
  const std::size_t count = scaled(50, 1000);
  in_parallel(server, name, count, [&](User& user, std::size_t i) {
    user.post("inbox", message_with(forms[i % forms.size()], std::to_string(i)));
  });
  const std::int64_t growth = store_size() - before;
  fmt::print("{} messages grew the store by {} bytes.\n", count, growth);
  EXPECT_GT(growth, 1 << 20);
  EXPECT_LT(growth, (1 << 20) + count * 9000);
}

TEST_F(Mail, NothingCostsMoreForBeingShared) {
  const std::size_t count = scaled(1500, 20'000);
  std::vector<string> ids(count);
  in_parallel(server, name, count, [&](User& user, std::size_t i) {
    ids[i] = user.post("inbox", small, fmt::format("?received={}", i / 3)).id;
  });
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t i) { return std::pair(i / 3, ids[i]); });
  std::vector<string> expected;
  for (const std::size_t i : order) expected.push_back(ids[i]);
  EXPECT_TRUE(owner.list(inbox + "/messages", 1000) == expected);
  EXPECT_TRUE(owner.list(inbox + "/messages", 77) == expected);

  for (const string& raw : {small, message_with(base64(random_bytes(3000, 4)))}) {
    const string path = owner.post("inbox", raw).attachment();
    EXPECT_EQ(increase("cql_requests_total", [&] { owner.get(path); }), 4);
  }

  ids.resize(500);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const string mailbox = fmt::format("third{}", i % 3);
    if (i < 3) owner.create(mailbox, R"({"readers": ["auditor"]})");
    owner.file(mailbox, ids[i]);
    owner.unfile("inbox", ids[i]);
  }
  const auto fetch = [&] {
    const string request = fmt::format(R"({{"ids": ["{}"]}})", fmt::join(ids, R"(",")"));
    const json::value reply =
        json::parse(User(server, "auditor").expect(200, "POST /v1/messages/get", request));
    EXPECT_EQ(reply.at("items").as_array().size(), 500);
  };
  EXPECT_EQ(increase("mail_rights_reads_total", fetch), 3);
}

TEST_F(Mail, AMessageInThousandsOfMailboxesTakesOneReadOfRights) {
  const Posted message = owner.post("inbox", small);
  const std::size_t count = scaled(300, 6000);
  in_parallel(server, name, count, [&](User& user, std::size_t i) {
    user.create(fmt::format("m{}", i), fmt::format(R"({{"readers": ["guest{}"]}})", i));
    user.file(fmt::format("m{}", i), message.id);
  });
  EXPECT_EQ(owner.list("/v1/mailboxes", 250).size(), count + 1);
  User guest(server, "guest99");
  for (User* user : {&owner, &guest})
    EXPECT_EQ(increase("mail_rights_reads_total", [&] { user->get(message.path); }), 1);
  EXPECT_EQ(
      increase("mail_rights_reads_total", [&] { User(server, "nobody").expect(404, "GET " + message.path); }),
      0);
  owner.unfile("m99", message.id);
  guest.expect_everywhere(404, message);
  owner.expect_everywhere(200, message);
}

TEST_F(Mail, AMessageThatHasBeenInAMillionMailboxesEntersNoOther) {
  const Posted message = owner.post("inbox", small);
  plant_samples("filings SET filed = false WHERE message = 0x" + message.id, RowLimit::most_samples - 1);
  const string last = sampled_mailbox(from_hex(message.id).value());
  owner.create(last);
  owner.file(last, message.id);

  owner.create("more");
  EXPECT_THAT(owner.expect(409, "PUT /v1/mailboxes/more/messages/" + message.id),
              HasSubstr("too-many-mailboxes"));
  EXPECT_THAT(owner.list("/v1/mailboxes/more/messages"), IsEmpty());
  owner.unfile("inbox", message.id);
  owner.file("inbox", message.id);
  owner.expect_everywhere(200, message);
}

TEST_F(Mail, AUserWhoHasHadAMillionMailboxesIsGivenNoOther) {
  const string partition = "user_mailboxes SET current = false WHERE user = 'popular'";
  const string members = R"({"readers": ["popular"]})";
  plant_samples(partition, RowLimit::most_samples - 1);
  const string last = sampled_mailbox("popular");
  owner.create(last, members);

  EXPECT_THAT(owner.expect(409, "PUT " + inbox, members), HasSubstr("user 'popular'"));
  owner.expect(200, "PUT /v1/mailboxes/" + last, R"({"writers": ["popular"]})");
  User popular(server, "popular");
  EXPECT_THAT(popular.list("/v1/mailboxes"), ElementsAre(name + ":" + last));
  popular.create("own");
  plant_samples(partition, 2 * RowLimit::most_samples);
  popular.expect(409, "PUT /v1/mailboxes/more", "{}");
}

}  // namespace
}  // namespace onehop::test
