// The parts of the stores that need no Cassandra.
#include <boost/asio/detached.hpp>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "onehop/store/blob/buckets.hpp"
#include "onehop/store/blob/record.hpp"
#include "onehop/store/coalescer.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/ttl.hpp"
#include "support/content.hpp"

namespace onehop::store {
namespace {

using namespace std::chrono_literals;
using std::string;
using testing::ElementsAre;

string repeated(const string& piece, std::size_t times) {
  string text;
  while (times-- > 0) text += piece;
  return text;
}

RC_GTEST_PROP(Envelope, OpensOnlyUnharmedAndUnderItsOwnKey, (const string& key, const string& piece)) {
  const string content = repeated(piece, *rc::gen::inRange(0, 200));
  const Bytes sealed = seal(key, content);
  RC_ASSERT(unseal(key, sealed).value().view() == content);
  RC_ASSERT(!unseal(key + "x", sealed));

  const auto place = *rc::gen::inRange<std::size_t>(0, sealed.size());
  RC_ASSERT(!unseal(key, sealed.slice(0, place)));
  string harmed(sealed.view());
  harmed[place] = static_cast<char>(harmed[place] ^ (1 << *rc::gen::inRange(0, 8)));
  RC_ASSERT(!unseal(key, Bytes(harmed)));
}

TEST(Envelope, CompressesOnlyWhereThatPays) {
  EXPECT_LT(seal("k", repeated("some text ", 10'000)).size(), 2'000);
  EXPECT_EQ(seal("k", test::random_bytes(100'000, 1)).size(), 100'009);
}

TEST(Digest, IsSha256InLowerCase) {
  const string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  EXPECT_EQ(Digest::of("abc").hex(), abc);
  EXPECT_EQ(Digest::from_hex(abc), Digest::of("abc"));
  for (const string& wrong : {"B" + abc.substr(1), "g" + abc.substr(1), abc.substr(2), abc + "00"})
    EXPECT_EQ(Digest::from_hex(wrong), std::nullopt);
}

TEST(BlobRecord, KnowsItsChunksAndRefusesAWrongNumberOfThem) {
  const string digests = string(Digest::of("a").view()).append(Digest::of("b").view());
  const BlobRecord record{Bytes(BlobRecord::of_chunks(chunk_size + 5, digests))};
  EXPECT_EQ(record.chunk(1), Digest::of("b"));
  EXPECT_EQ(record.chunk_length(0), chunk_size);
  EXPECT_EQ(record.chunk_length(1), 5);
  for (const string& wrong : {BlobRecord::of_chunks(chunk_size, digests), string(), string("\2abc")})
    EXPECT_THROW(BlobRecord{Bytes(wrong)}, Error);
}

TEST(BucketName, IsShortAndPlain) {
  for (const string& name : {string("a"), string("ann@example.org"), string("A-b_c.1"), string(128, 'x')})
    EXPECT_NO_THROW(check_bucket_name(name));
  for (const string& name : {string(), string(".."), string("a/b"), string("é"), string(129, 'x')})
    EXPECT_THROW(check_bucket_name(name), Error);
}

RC_GTEST_PROP(Cache, StaysInItsBudgetAndGivesOnlyWhatWasLastPut, (const std::vector<std::uint8_t>& steps)) {
  constexpr std::size_t budget = 8'000;
  Cache cache(budget);
  std::map<string, string> model;
  for (const std::uint8_t step : steps) {
    const string key = std::to_string(step % 32);
    if (step % 7 == 0) {
      cache.erase({&model, key});
      model.erase(key);
    } else if (const Cache::Item* item = cache.find({&model, key}); item != nullptr && step % 3 != 0) {
      RC_ASSERT(item->value.view() == model.at(key));
    } else {
      cache.insert({&model, key}, model[key] = string(step * 2, static_cast<char>(step)), {});
    }
    RC_ASSERT(cache.bytes() <= budget);
    RC_ASSERT(cache.find({&cache, key}) == nullptr);
  }
}

TEST(Cache, KeepsWhatIsReadOftenThroughAScan) {
  Cache cache(100'000);
  cache.insert({nullptr, "popular"}, "value", {});
  for (int i = 0; i < 10'000; ++i) {
    ASSERT_NE(cache.find({nullptr, "popular"}), nullptr);
    cache.insert({nullptr, std::to_string(i)}, string(1000, 'x'), {});
  }
}

TEST(DeleteView, IsTrustedOnlyDuringItsLease) {
  DeleteView view;
  const Instant start = Clock::now();
  EXPECT_FALSE(view.replicas_agree(1, start));
  view.record_change(2, /*pending=*/true, start + 100ms);
  view.renew(start + 1s);

  EXPECT_TRUE(view.replicas_agree(1, start));
  EXPECT_FALSE(view.replicas_agree(2, start));
  EXPECT_FALSE(view.replicas_agree(1, start + 1s));
  EXPECT_FALSE(view.unchanged_since(2, start, start + 500ms));
  EXPECT_TRUE(view.unchanged_since(2, start + 200ms, start + 500ms));
  EXPECT_FALSE(view.unchanged_since(2, start + 200ms, start + 1s));
}

class Coalescing : public testing::Test {
 protected:
  void submit(char lane, std::initializer_list<int> items) {
    for (const int item : items) asio::co_spawn(loop, ride(lane, item), asio::detached);
    loop.restart();
    loop.poll();
  }

  void end_trips() {
    arrival.wake_all();
    loop.restart();
    loop.poll();
  }

  Task<> ride(char lane, int item) {
    try {
      co_await coalescer->submit(lane, item);
      arrived.push_back(item);
    } catch (const std::runtime_error&) {
      failed.push_back(item);
    }
  }

  Task<> travel(const char& lane, std::span<int* const> items) {
    auto& trip = trips.emplace_back();
    for (const int* item : items) trip.push_back(*item);
    co_await arrival.wait();
    if (lane == '!') throw std::runtime_error("lost");
  }

  asio::io_context loop;
  async::Event arrival;
  using Subject = Coalescer<char, int>;
  std::unique_ptr<Subject> coalescer =
      std::make_unique<Subject>(loop.get_executor(), Subject::Limits{.group_size = 3, .trips = 1},
                                std::bind_front(&Coalescing::travel, this));
  std::vector<std::vector<int>> trips;
  std::vector<int> arrived;
  std::vector<int> failed;
};

TEST_F(Coalescing, NobodyJoinsATripThatHasLeft) {
  submit('a', {1});
  submit('a', {2});
  submit('a', {3});
  EXPECT_THAT(trips, ElementsAre(ElementsAre(1)));
  end_trips();
  EXPECT_THAT(trips, ElementsAre(ElementsAre(1), ElementsAre(2, 3)));
  EXPECT_THAT(arrived, ElementsAre(1));
  end_trips();
  EXPECT_THAT(arrived, ElementsAre(1, 2, 3));
}

TEST_F(Coalescing, LeavesNothingQueuedBehindItsLastPassenger) {
  submit('a', {1});
  arrival.wake_all();
  loop.restart();
  while (arrived.empty()) loop.run_one();
  coalescer.reset();
  loop.poll();  // ASan would find a handler that still uses it.
  EXPECT_THAT(arrived, ElementsAre(1));
}

TEST_F(Coalescing, AFullGroupLeavesAtOnceAndAFailureStaysInItsGroup) {
  submit('a', {1});
  submit('a', {2, 3, 4});
  submit('!', {5, 6});
  EXPECT_THAT(trips, ElementsAre(ElementsAre(1), ElementsAre(2, 3, 4), ElementsAre(5, 6)));
  end_trips();
  EXPECT_THAT(arrived, ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(failed, ElementsAre(5, 6));
}

TEST(Ttl, CoversTheLifetimeUnlessCassandraWouldRefuseIt) {
  using namespace std::chrono;
  EXPECT_EQ(ttl_of(1500ms), 2);
  EXPECT_EQ(ttl_of(-1h), 1);
  const auto until_2038 = ceil<milliseconds>(sys_days(2038y / January / 1) - system_clock::now());
  EXPECT_EQ(ttl_of(until_2038 + 1h), 0);
}

}  // namespace
}  // namespace onehop::store
