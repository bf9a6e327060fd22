#pragma once

#include <list>

#include "net/support.hpp"
#include "onehop/store/blob/blob_store.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/housekeeper.hpp"
#include "support/content.hpp"
#include "support/fault_proxy.hpp"

namespace onehop::store {

using namespace std::chrono_literals;

// Cassandra's limit is 100,000. This one is reached sooner, and in the same way.
inline constexpr int tombstone_limit = 500;

inline const node::Node& shared_node() {
  static const node::Cluster cluster([] {
    node::Settings settings = net::patient_settings();
    settings["tombstone_warn_threshold"] = "100";
    settings["tombstone_failure_threshold"] = std::to_string(tombstone_limit);
    return node::ClusterOptions{.settings = settings};
  }());
  return cluster[0];
}

// What one onehop process is to the stores.
struct Site {
  Site(Executor executor, const net::SessionOptions& cassandra, const Options& options)
      : session(executor, cassandra), instance(options) {}

  Task<> open() {
    co_await session.connect();
    co_await housekeeper.start();
  }

  net::Session session;
  Instance instance;
  Housekeeper housekeeper{session, instance};
  Database database{session, instance};
  BlobStore blobs{database, {}};
};

inline auto fails_as(Failure kind, const std::string& text = "") {
  return testing::Throws<Error>(testing::AllOf(testing::Property(&Error::kind, kind),
                                               testing::Property(&Error::what, testing::HasSubstr(text))));
}

// Any number of sites on one event loop, which reach the node through a proxy. Each test has its own bucket.
class StoreTest : public testing::Test {
 protected:
  StoreTest() { cassandra.contact_points = {{"127.0.0.1", proxy.endpoint().port()}}; }

  void TearDown() override {
    for (Site& site : sites_) {
      loop.run(site.housekeeper.stop());
      loop.run(site.session.close());
    }
  }

  Site& add_site(Duration clock_error = {}) {
    cassandra.timestamps = std::make_shared<net::Timestamps>(
        [this, clock_error] { return std::chrono::system_clock::now() + clock_error + clock_jump; });
    return sites_.emplace_back(loop.session.executor(), cassandra, options);
  }

  Site& open_site(Duration clock_error = {}) {
    Site& site = add_site(clock_error);
    loop.run(site.open());
    return site;
  }

  Task<> store(Site& site, std::string content) const {
    std::string_view rest = content;
    const auto read_some = [&rest](std::span<char> space) { return take(rest, space); };
    const BlobEntry entry = co_await site.blobs.put(bucket, {read_some});
    EXPECT_EQ(entry.id, Digest::of(content));
  }

  Task<std::optional<std::string>> fetch(Site& site, Digest id) const {
    std::optional<BlobRecord> record = co_await site.blobs.find(bucket, id);
    if (!record) co_return std::nullopt;
    std::string content;
    const std::uint64_t size = record->size();
    for (Download download = site.blobs.download(std::move(*record), 0, size); !download.finished();)
      content += (co_await download.next()).view();
    co_return content;
  }

  Digest put(Site& site, const std::string& content) {
    loop.run(store(site, content));
    return Digest::of(content);
  }
  std::optional<std::string> get(Site& site, const Digest& id) { return loop.run(fetch(site, id)); }

  std::vector<Digest> list(Site& site, std::size_t limit = 100) {
    std::vector<Digest> ids;
    for (PageRequest request{limit};;) {
      const Page<BlobEntry> page = loop.run(site.blobs.list(bucket, request));
      EXPECT_LE(page.items.size(), limit);
      for (const BlobEntry& entry : page.items) ids.push_back(entry.id);
      if (!page.next) return ids;
      request.cursor = page.next;
    }
  }

  // Straight to the node. "$." stands for the keyspace.
  template <class... Args>
  std::vector<std::string> query(fmt::format_string<Args...> text, Args&&... args) const {
    return shared_node().query(
        sites_.front().database.qualify(fmt::format(text, std::forward<Args>(args)...)));
  }

  test::FaultProxy proxy{{asio::ip::make_address(shared_node().address()), shared_node().port()}};
  net::SessionOptions cassandra = net::options_for(shared_node().access());
  net::Client loop{cassandra};
  Duration clock_jump{};
  Options options{.keyspace = "stores", .terms = {.clock_bound = 40ms, .lease = 200ms}};
  std::string bucket = testing::UnitTest::GetInstance()->current_test_info()->name();

 private:
  static Task<std::size_t> take(std::string_view& rest, std::span<char> space) {
    const std::size_t size = rest.copy(space.data(), space.size());
    rest.remove_prefix(size);
    co_return size;
  }

  std::list<Site> sites_;
};

}  // namespace onehop::store
