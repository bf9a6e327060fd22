// The blob routes of the real program, on a real node.
#include <boost/json/parse.hpp>
#include <fmt/format.h>

#include "app/shared.hpp"
#include "onehop/store/blob/record.hpp"
#include "support/content.hpp"

namespace onehop::test {
namespace {

using boost::json::parse;
using std::string;
using store::chunk_size;
using testing::ElementsAre;
using testing::HasSubstr;

class BlobRoutes : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    running
        .emplace(using_node(shared_node().access(),
                            {"--threads=2", "--set=blobs.max_size=16MiB", "--set=cassandra.compression=lz4"}))
        .ready();
  }
  static void TearDownTestSuite() { running.reset(); }

  // The `field` of every item, page by page.
  std::vector<string> list(const string& path, const string& field, int limit) const {
    std::vector<string> found;
    for (string cursor;;) {
      const auto page = parse(server.ask(fmt::format("GET {}?limit={}{}", path, limit, cursor)).body);
      for (const auto& item : page.at("items").as_array()) found.emplace_back(item.at(field).as_string());
      if (page.at("next").is_null()) return found;
      cursor = "&cursor=" + string(page.at("next").as_string());
    }
  }

  static inline std::optional<Server> running;
  const Server& server = *running;
  const string bucket = testing::UnitTest::GetInstance()->current_test_info()->name();
};

TEST_F(BlobRoutes, GiveBackEverySizeWholeAndInRanges) {
  std::vector<std::size_t> sizes{0, 1, 12 << 20};
  for (const std::size_t edge :
       {store::largest_inline_blob, chunk_size, 2 * chunk_size, 8 * chunk_size, 9 * chunk_size})
    sizes.insert(sizes.end(), {edge - 1, edge, edge + 1});

  std::mt19937_64 random(1);
  for (const std::size_t size : sizes) {
    SCOPED_TRACE(size);
    string content = random_bytes(size, size);
    std::fill_n(content.begin(), size / 2, 'a');  // Some chunks compress, and some repeat.
    const string path = server.upload(bucket, content);
    EXPECT_TRUE(server.ask("GET " + path).body == content);
    EXPECT_EQ(server.ask("HEAD " + path).headers["Content-Length"], std::to_string(size));
    if (size == 0) continue;

    const std::vector<std::size_t> places{0, chunk_size - 1, chunk_size, random() % size, size - 1};
    for (const std::size_t first : places) {
      for (const std::size_t last : places) {
        if (first > last || first >= size) continue;
        const auto part = server.ask("GET " + path, fmt::format("Range: bytes={}-{}\r\n", first, last));
        EXPECT_EQ(part.status, 206);
        EXPECT_TRUE(part.body == content.substr(first, last - first + 1)) << first << '-' << last;
      }
    }
  }
}

TEST_F(BlobRoutes, NeverLetStoredBytesRunAsAPage) {
  http::Reply reply = server.ask("GET " + server.upload(bucket, "<script>alert(1)</script>"));
  EXPECT_EQ(reply.headers["Content-Type"], "application/octet-stream");
  EXPECT_EQ(reply.headers["X-Content-Type-Options"], "nosniff");
  EXPECT_EQ(reply.headers["Content-Security-Policy"], "sandbox");
  EXPECT_EQ(server.ask("GET /v1/blobs", "Origin: https://elsewhere.example\r\n").status, 403);
}

TEST_F(BlobRoutes, AreConditionalOnlyWhileTheBlobExists) {
  const string path = server.upload(bucket, "tagged");
  const string known = "If-None-Match: " + server.ask("GET " + path).headers["ETag"] + "\r\n";
  EXPECT_EQ(server.ask("GET " + path, known).status, 304);
  EXPECT_EQ(server.ask("DELETE " + path).status, 204);
  EXPECT_EQ(server.ask("GET " + path, known).problem(), "no-such-blob");
  EXPECT_EQ(server.ask("DELETE " + path).status, 204);
}

TEST_F(BlobRoutes, StoreUnderAnIdOnlyWhatHashesToIt) {
  for (const string& content : {string("small"), random_bytes(2 * chunk_size, 1)}) {
    const string path = blob_path(bucket, content);
    EXPECT_EQ(server.send("PUT " + path, content + "!").problem(), "wrong-hash");
    EXPECT_EQ(server.ask("GET " + path).status, 404);
    EXPECT_EQ(server.ask("GET " + blob_path(bucket, content + "!")).status, 404);
    EXPECT_EQ(parse(server.send("PUT " + path, content).body).at("size"), content.size());
  }
}

TEST_F(BlobRoutes, ListAndEmptyABucket) {
  std::vector<string> ids;
  for (int i = 0; i < 12; ++i)
    ids.push_back(server.upload(bucket, std::to_string(i % 10)).substr(11 + bucket.size()));
  ids.resize(10);
  std::ranges::sort(ids);
  const string kept = server.upload("neighbour", "0");
  for (const int limit : {1, 3, 10, 5000}) {
    EXPECT_EQ(list("/v1/blobs/" + bucket, "id", limit), ids);
    EXPECT_THAT(list("/v1/blobs", "name", limit), testing::Contains(bucket).Times(1));
  }

  EXPECT_EQ(server.ask("DELETE /v1/blobs/" + bucket).problem(), "unconfirmed");
  EXPECT_EQ(server.ask("DELETE /v1/blobs/" + bucket + "?all=true").status, 204);
  EXPECT_THAT(list("/v1/blobs/" + bucket, "id", 10), ElementsAre());
  EXPECT_EQ(server.ask("GET " + kept).body, "0");
}

TEST_F(BlobRoutes, NameTheCauseOfABadRequest) {
  for (const auto& [line, type] :
       std::map<string, string>{{"GET /v1/blobs/a/xyz", "bad-id"},
                                {"GET /v1/blobs/a/" + string(64, 'A'), "bad-id"},
                                {"GET /v1/blobs/a%2Fb", "bad-name"},
                                {"POST /v1/blobs/%00", "bad-name"},
                                {"DELETE /v1/blobs/%27/" + string(64, 'a'), "bad-name"},
                                {"GET /v1/blobs/a?cursor=x", "bad-cursor"},
                                {"GET /v1/blobs?cursor=x", "bad-cursor"},
                                {"GET /v1/blobs?limit=0", "bad-limit"},
                                {"GET /v1/blobs?colour=red", "unknown-parameter"}}) {
    const http::Reply reply = server.ask(line);
    EXPECT_EQ(reply.status, 400) << line;
    EXPECT_EQ(reply.problem(), type) << line;
  }
}

TEST_F(BlobRoutes, RefuseATooLargeBodyBeforeItIsSentOrOnceItShows) {
  const auto early =
      server.ask("POST /v1/blobs/" + bucket, "Content-Length: 16777217\r\nExpect: 100-continue\r\n");
  EXPECT_EQ(early.status, 413);
  EXPECT_THAT(early.body, HasSubstr("16777216"));

  const string chunked = http::head("POST /v1/blobs/" + bucket, "Transfer-Encoding: chunked\r\n") +
                         "1000001\r\n" + string((16 << 20) + 1, 'x') + "\r\n0\r\n\r\n";
  EXPECT_EQ(http::Client(server.port()).ask(chunked).status, 413);
  EXPECT_THAT(list("/v1/blobs/" + bucket, "id", 10), ElementsAre());
}

TEST_F(BlobRoutes, KeepNothingOfAnUploadThatIsCutShort) {
  for (const std::size_t sent : {std::size_t{10}, chunk_size, 3 * chunk_size + 5, 5 * chunk_size}) {
    for (const string& start :
         {http::head("POST /v1/blobs/" + bucket, fmt::format("Content-Length: {}\r\n", sent + 1)),
          http::head("POST /v1/blobs/" + bucket, "Transfer-Encoding: chunked\r\n") +
              fmt::format("{:x}\r\n", sent)}) {
      http::Client client(server.port());
      client.send(start + random_bytes(sent, 7));
      client.stop_sending();
      EXPECT_EQ(client.read_reply().problem(), "incomplete-body");
    }
  }
  EXPECT_THAT(list("/v1/blobs/" + bucket, "id", 10), ElementsAre());
}

}  // namespace
}  // namespace onehop::test
