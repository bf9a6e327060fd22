#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>

#include <boost/asio/post.hpp>
#include <gmock/gmock.h>
#include <spdlog/sinks/ostream_sink.h>
#include <spdlog/spdlog.h>

#include "onehop/async/future.hpp"
#include "onehop/async/offload.hpp"
#include "onehop/async/scope.hpp"

namespace onehop::async {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

// Tests turn the loop by hand, and tasks leave a letter in `trace` for each step that they reach.
class Async : public testing::Test {
 public:
  Async() {
    spdlog::set_default_logger(
        std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::ostream_sink_st>(log)));
  }
  ~Async() override { spdlog::set_default_logger(usual_logger); }

  void settle() {
    loop.restart();
    loop.poll();
  }

  template <class T>
  Future<T> start(Task<T> task) {
    Future<T> future(loop.get_executor(), std::move(task));
    settle();
    return future;
  }

  Task<> mark(char letter) {
    trace += letter;
    co_return;
  }

  Task<> mark_after(Task<> task, char letter) {
    co_await std::move(task);
    trace += letter;
  }

  template <class T>
  Task<> store(Task<T> task, T& result) {
    result = co_await std::move(task);
  }

  Task<> trace_failure(Task<> task) {
    try {
      co_await std::move(task);
    } catch (const std::exception& error) {
      trace += error.what();
    }
  }

  std::shared_ptr<spdlog::logger> usual_logger = spdlog::default_logger();
  std::ostringstream log;
  std::string trace;
  asio::io_context loop;
  Waiter waiter;
  Event event;
  Scope scope{loop.get_executor()};
};

Task<> fail() {
  throw std::runtime_error("broken");
  co_return;
}

Task<> in_turn(Task<> first, Task<> second) {
  co_await std::move(first);
  co_await std::move(second);
}

template <class Function>
Task<> call(Function function) {
  function();
  co_return;
}

Task<std::unique_ptr<int>> seven_after(Task<> task) {
  co_await std::move(task);
  co_return std::make_unique<int>(7);
}

TEST_F(Async, SleepLastsAtLeastItsDuration) {
  const Instant before = Clock::now();
  const Future sleeper(loop.get_executor(), sleep_for(5ms));
  loop.run();
  EXPECT_TRUE(sleeper.ready());
  EXPECT_GE(Clock::now() - before, 5ms);
}

TEST_F(Async, WaiterResumesInsideWakeAndForgetsEarlierWakes) {
  waiter.wake();
  start(in_turn(mark_after(waiter.wait(), 'a'), mark_after(waiter.wait(), 'b')));
  EXPECT_EQ(trace, "");
  waiter.wake();
  EXPECT_EQ(trace, "a");
  waiter.wake();
  EXPECT_EQ(trace, "ab");
}

TEST_F(Async, WaiterMayBeDestroyedByTheTaskThatItWakes) {
  auto owned = std::make_unique<Waiter>();
  start(in_turn(owned->wait(), call([&] { owned.reset(); })));
  owned->wake();
  EXPECT_EQ(owned, nullptr);
}

TEST_F(Async, WaiterOutlastsCancellationAndTheNextAwaitThrows) {
  scope.spawn(in_turn(mark_after(waiter.wait(), 'a'), mark('b')));
  settle();
  scope.cancel();
  start(mark_after(scope.join(), 'j'));
  EXPECT_EQ(trace, "");
  waiter.wake();
  settle();
  EXPECT_EQ(trace, "aj");
}

TEST_F(Async, EventWakesEverybodyInOrder) {
  for (const char letter : {'a', 'b', 'c'}) start(mark_after(event.wait(), letter));
  EXPECT_EQ(trace, "");
  event.wake_all();
  EXPECT_EQ(trace, "abc");
}

TEST_F(Async, EventLeavesANewWaitForTheNextRound) {
  start(in_turn(mark_after(event.wait(), 'a'), mark_after(event.wait(), 'b')));
  event.wake_all();
  EXPECT_EQ(trace, "a");
  event.wake_all();
  EXPECT_EQ(trace, "ab");
}

TEST_F(Async, EventMayBeDestroyedByTheFirstTaskThatItWakes) {
  auto owned = std::make_unique<Event>();
  start(in_turn(owned->wait(), call([&] { owned.reset(); })));
  start(mark_after(owned->wait(), 'b'));
  owned->wake_all();
  EXPECT_EQ(trace, "b");
}

TEST_F(Async, FutureGivesItsValueToAnEarlyOrLateTaker) {
  const Future first = start(seven_after(event.wait()));
  const Future second = start(seven_after(event.wait()));
  std::unique_ptr<int> early;
  std::unique_ptr<int> late;
  start(store(first.get(), early));
  EXPECT_FALSE(first.ready());

  event.wake_all();
  EXPECT_TRUE(second.ready());
  start(store(second.get(), late));
  EXPECT_THAT(early, testing::Pointee(7));
  EXPECT_THAT(late, testing::Pointee(7));
}

TEST_F(Async, FutureThrowsToEveryTaker) {
  const Future future = start(in_turn(waiter.wait(), fail()));
  start(trace_failure(future.get()));
  waiter.wake();
  start(trace_failure(future.get()));
  EXPECT_EQ(trace, "brokenbroken");
}

TEST_F(Async, FutureRunsOnAfterItsTakerIsCancelledAndItIsDropped) {
  scope.spawn(start(in_turn(waiter.wait(), mark('a'))).get());
  settle();
  scope.cancel();
  waiter.wake();
  settle();
  EXPECT_EQ(trace, "a");
}

TEST_F(Async, ScopeJoinsAtOnceWhenEmptyAndOtherwiseAfterTheLastTask) {
  EXPECT_TRUE(start(scope.join()).ready());

  scope.spawn(in_turn(waiter.wait(), call([this] { scope.spawn(mark_after(event.wait(), 'a')); })));
  start(mark_after(scope.join(), 'j'));
  waiter.wake();
  settle();
  EXPECT_EQ(trace, "");
  event.wake_all();
  settle();
  EXPECT_EQ(trace, "aj");
}

TEST_F(Async, ScopeLogsAFailureAndKeepsItsOtherTasks) {
  scope.spawn(fail());
  scope.spawn(mark('a'));
  EXPECT_TRUE(start(scope.join()).ready());
  EXPECT_EQ(trace, "a");
  EXPECT_THAT(log.str(), HasSubstr("broken"));
}

TEST_F(Async, OnlyLongWorkIsOffloaded) {
  asio::io_context elsewhere;
  const auto work = [this] { trace += 'w'; };
  EXPECT_TRUE(start(offload_if(false, elsewhere.get_executor(), work)).ready());
  EXPECT_EQ(trace, "w");

  const auto offloaded = start(offload_if(true, elsewhere.get_executor(), work));
  EXPECT_EQ(trace, "w");
  elsewhere.run();
  settle();
  EXPECT_TRUE(offloaded.ready());
  EXPECT_EQ(trace, "ww");
}

TEST_F(Async, CancelCutsASleepShortQuietly) {
  scope.spawn(mark_after(sleep_for(1h), 'a'));
  settle();
  scope.cancel();
  EXPECT_TRUE(start(scope.join()).ready());
  EXPECT_EQ(trace, "");
  EXPECT_EQ(log.str(), "");
}

TEST_F(Async, CancelDropsTasksThatHaveNotStarted) {
  scope.spawn(mark('a'));
  scope.cancel();
  scope.spawn(mark('b'));
  EXPECT_TRUE(start(scope.join()).ready());
  EXPECT_EQ(trace, "");
}

TEST_F(Async, TaskMayCancelItsOwnScopeBeforeItFirstSuspends) {
  scope.spawn(in_turn(call([this] { scope.cancel(); }), mark('a')));
  EXPECT_TRUE(start(scope.join()).ready());
  EXPECT_EQ(trace, "");
}

TEST_F(Async, CancelFromOutsideTheLoopMayRaceWithATaskEnding) {
  scope.spawn(waiter.wait());
  settle();
  asio::post(loop, [this] { waiter.wake(); });
  scope.cancel();
  EXPECT_TRUE(start(scope.join()).ready());
}

TEST_F(Async, ScopeMayBeDestroyedAsSoonAsItIsJoined) {
  auto owned = std::make_unique<Scope>(loop.get_executor());
  owned->spawn(sleep_for(1h));
  start(in_turn(owned->join(), call([&] { owned.reset(); })));
  owned->cancel();
  settle();
  EXPECT_EQ(owned, nullptr);
}

}  // namespace
}  // namespace onehop::async
