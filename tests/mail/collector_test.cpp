// The collector, stopped or failed at each of its requests.
#include "onehop/store/gc/collector.hpp"

#include "mail/support.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/mail/mail_store.hpp"
#include "store/support.hpp"

namespace onehop::store {
namespace {

using std::string;

Task<std::size_t> take_from(std::shared_ptr<string> rest, std::span<char> space) {
  const std::size_t size = rest->copy(space.data(), space.size());
  rest->erase(0, size);
  co_return size;
}

Source source_of(string content) {
  return {std::bind_front(take_from, std::make_shared<string>(std::move(content)))};
}

// The collector has an event loop of its own, so it is frozen whenever the test turns the other.
class Collecting : public StoreTest {
 protected:
  void SetUp() override {
    for (const char* table : {"chunks", "blobs", "holds", "messages", "attachments", "filings"})
      query("TRUNCATE $.{}", table);
    gc_loop.connect();
    loop.run(mail.put_mailbox(bucket, "inbox", {}));
  }

  Site& uncached_site() {
    options.cache_size = 0;
    return open_site();
  }

  // Until holds are released, and what has been written is older than the clocks may differ.
  void settle() { loop.pause(options.terms.between_instances() + 20ms); }
  GcTally collect(const GcOptions& chosen = eager) {
    settle();
    return gc_loop.run(collectors.emplace_back(gc_database, chosen, progress).run());
  }

  string fresh_content() { return test::random_bytes(70'000, ++seed); }
  // A chunk that nothing names.
  string garbage() {
    string content = fresh_content();
    loop.run(chunks.store(Bytes(content), chunks.new_hold()));
    return content;
  }
  mail::Message post(const string& attachment) {
    return loop.run(mail.post(bucket, "inbox", source_of(test::message_with(test::base64(attachment))), {}));
  }
  void unfile(const mail::Message& message) { loop.run(mail.unfile(bucket, "inbox", to_hex(message.key))); }
  std::size_t rows(std::string_view table) const { return query("SELECT * FROM $.{}", table).size(); }

  // An upload whose chunk is stored, and whose row is not.
  struct Unfinished {
    string content;
    std::shared_ptr<Hold> hold;
  };
  Unfinished begin_upload(string content) {
    Unfinished upload{std::move(content), chunks.new_hold()};
    loop.run(chunks.store(Bytes(upload.content), upload.hold));
    return upload;
  }
  void commit(Unfinished& upload) {
    const Digest id = Digest::of(upload.content);
    const string key = blob_key(bucket, id);
    const Bytes row = seal(key, BlobRecord::of_chunks(upload.content.size(), id.view()));
    loop.run(std::exchange(upload.hold, nullptr)->commit(blobs.write(key, row, site.database.write_time())));
  }

  static constexpr GcOptions eager{.grace = {}, .rows_per_second = 0, .memory = 1 << 20};
  std::uint64_t seed = 0;
  Site& site = uncached_site();
  Chunks chunks{site.database};
  ContentTable blobs{site.database, "blobs", {}};
  mail::MailStore mail{site.database, {}, {}};
  mail::Filings filings{site.database};
  Progress progress;
  std::list<Collector> collectors;
  net::Client gc_loop{cassandra};
  Database gc_database{gc_loop.session, site.instance};
};

TEST_F(Collecting, RemovesOnlyWhatNothingUsesAndNothingInADryRunOrTheGrace) {
  const string shared = fresh_content();
  const Digest blob = put(site, fresh_content());
  loop.run(site.blobs.erase(bucket, put(site, shared)));
  post(shared);
  unfile(post(shared));
  unfile(post(fresh_content()));
  garbage();

  const auto removed = [](const GcTally& tally) {
    return std::pair(tally.chunks_removed, tally.messages_removed);
  };
  EXPECT_EQ(removed(collect({.memory = eager.memory})), std::pair(0L, 0L));
  EXPECT_EQ(removed(collect({.grace = {}, .memory = eager.memory, .dry_run = true})), std::pair(2L, 2L));
  EXPECT_EQ(removed(collect()), std::pair(2L, 2L));
  EXPECT_EQ(collect().chunks_seen, 2);
  EXPECT_TRUE(get(site, blob));

  loop.run(mail.erase_mailbox(bucket, "inbox"));
  loop.run(site.blobs.erase_all(bucket));
  EXPECT_EQ(removed(collect()), std::pair(2L, 1L));
  for (const char* table : {"chunks", "holds", "messages", "attachments", "filings"})
    EXPECT_EQ(rows(table), 0) << table;
}

Task<> time_out() {
  throw Error(Failure::timeout, "it may yet be applied");
  co_return;
}

TEST_F(Collecting, ASharedHoldStaysIfAnyOfItsCommitsIsInDoubt) {
  std::array<Unfinished, 2> uploads{{{fresh_content(), chunks.shared_hold()}, {fresh_content(), nullptr}}};
  uploads[1].hold = uploads[0].hold;
  for (const Unfinished& upload : uploads) loop.run(chunks.store(Bytes(upload.content), upload.hold));

  EXPECT_THROW(loop.run(std::exchange(uploads[0].hold, nullptr)->commit(time_out())), Error);
  commit(uploads[1]);
  EXPECT_EQ(collect().chunks_removed, 0);
  EXPECT_EQ(rows("holds"), 2);
}

TEST_F(Collecting, LosesNothingWhereverItIsFrozen) {
  const mail::MailboxId inbox{bucket + ":inbox"};
  std::int64_t removed = 0;
  for (std::uint64_t step = 0;; ++step) {
    SCOPED_TRACE(step);
    const std::array contents{garbage(), garbage(), garbage(), fresh_content()};
    Unfinished early = begin_upload(contents[0]);
    const mail::Message moving = post(contents[3]);
    std::shared_ptr<Hold> filing = chunks.new_hold();
    loop.run(filing->add(moving.key).run());
    unfile(moving);
    settle();

    const auto goal = gc_loop.session.stats().requests + step;
    std::optional<GcTally> tally;
    auto running = gc_loop.start(collectors.emplace_back(gc_database, eager, progress).run(), tally);
    gc_loop.until([&] {
      return gc_loop.session.stats().requests >= goal || running.wait_for(0s) == std::future_status::ready;
    });
    const bool past_the_end = tally.has_value();
    commit(early);
    loop.run(filings.add(inbox, {moving.record.received, moving.key}, std::move(filing)));
    put(site, contents[1]);
    Unfinished late = begin_upload(contents[2]);
    gc_loop.finish(running);
    commit(late);

    removed += tally->chunks_removed;
    for (const string& content : contents) ASSERT_NO_THROW(loop.run(chunks.fetch(Digest::of(content), {})));
    ASSERT_NO_THROW(loop.run(mail.message(bucket, to_hex(moving.key))));
    if (past_the_end) break;
    unfile(moving);
    for (const string& content : contents)
      query("DELETE FROM $.blobs WHERE key = 0x{}", to_hex(blob_key(bucket, Digest::of(content))));
    collect();
  }
  EXPECT_GT(removed, 2);
}

TEST_F(Collecting, StopsAtAFailedReadOrADamagedRow) {
  const Digest kept = put(site, fresh_content());
  post(fresh_content());
  garbage();
  for (int spared = 0;; ++spared) {
    SCOPED_TRACE(spared);

    const auto later_read = [left = spared](const test::SeenRequest& request) mutable {
      return request.consistency == cql::Consistency::each_quorum &&
             request.statement.starts_with("SELECT") && left-- <= 0;
    };
    proxy.inject({.opcode = cql::Opcode::execute,
                  .when = later_read,
                  .times = 1000,
                  .reply = test::forge::unavailable()});
    try {
      EXPECT_EQ(collect().chunks_removed, 1);
      EXPECT_GT(spared, 12);
      break;
    } catch (const net::Error&) {
      ASSERT_EQ(query("SELECT key FROM $.chunks").size(), 3);
    }
    proxy.clear_faults();
  }
  proxy.clear_faults();

  query("UPDATE $.blobs SET data = 0x00112233445566778899 WHERE key = 0x{}", to_hex(blob_key(bucket, kept)));
  EXPECT_THAT([&] { collect(); }, fails_as(Failure::damaged));
  EXPECT_EQ(query("SELECT key FROM $.chunks").size(), 2);
}

TEST_F(Collecting, ScansNarrowerSlicesWhereCassandraGivesUp) {
  std::vector<Digest> kept(20);
  for (Digest& id : kept) id = put(site, fresh_content());
  garbage();
  const auto blob_scan = [](const test::SeenRequest& request) {
    return request.statement.find(".blobs WHERE token") != string::npos;
  };
  proxy.inject(
      {.opcode = cql::Opcode::execute, .when = blob_scan, .times = 2, .reply = test::forge::read_timeout()});
  EXPECT_EQ(collect().chunks_removed, 1);
  EXPECT_GT(std::ranges::count_if(proxy.requests(cql::Opcode::execute), blob_scan), 128);
  for (const Digest& id : kept) EXPECT_TRUE(get(site, id));
}

TEST_F(Collecting, RemovesWhatALateDownloadLeavesOfAChunk) {
  const Digest id = Digest::of(garbage());
  collect();
  EXPECT_THAT([&] { loop.run(chunks.fetch(id, {})); }, fails_as(Failure::damaged));
  collect();
  EXPECT_EQ(rows("chunks"), 0);
}

TEST_F(Collecting, KeepsTheChunksOfARowWhoseWriteIsInDoubt) {
  const string content = fresh_content();
  const auto row_write = [](const test::SeenRequest& request) {
    return request.statement.find(".blobs SET") != string::npos;
  };
  proxy.inject({.opcode = cql::Opcode::execute, .when = row_write, .reply = test::forge::write_timeout()});
  EXPECT_THROW(put(site, content), net::Error);
  EXPECT_EQ(collect().chunks_removed, 0);
}

TEST_F(Collecting, AnUploadThatOutlastsItsHoldIsRefused) {
  site.instance.options.longest_upload = 500ms;
  Unfinished upload = begin_upload(fresh_content());
  loop.pause(1s);
  EXPECT_EQ(collect().chunks_removed, 1);
  EXPECT_EQ(rows("holds"), 0);
  EXPECT_THAT([&] { commit(upload); }, fails_as(Failure::too_slow));
  EXPECT_FALSE(get(site, Digest::of(upload.content)));
}

// The node fails a read at 500 tombstones, and the memory has room for 341 suspects.
TEST_F(Collecting, WorksInLittleMemoryAndAfterMassDeletes) {
  loop.run_many(1500, [&](int i) {
    return net::ignoring_result(chunks.store(Bytes(std::to_string(i)), chunks.new_hold()));
  });
  const Digest kept = put(site, fresh_content());
  EXPECT_EQ(collect({.grace = {}, .rows_per_second = 0, .memory = 32 << 10}).chunks_removed, 1500);
  EXPECT_EQ(collect().chunks_seen, 1);
  EXPECT_TRUE(get(site, kept));
}

}  // namespace
}  // namespace onehop::store
