#pragma once

#include <list>
#include <span>

#include <boost/asio/detached.hpp>

#include "onehop/async/future.hpp"
#include "onehop/store/database.hpp"

namespace onehop::store {

// Bounded fan-out: tasks run side by side, and their results are taken in order. A task must own its
// arguments, because it runs to its end even if the window is dropped.
//
// Every window may have one task. More come out of an allowance that the thread's windows share, so a
// thousand transfers at once do not need a thousand full windows of memory.
template <class T = void>
class Window {
 public:
  Window(Database& database, std::size_t width) : database_(database), width_(width) {}
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws here.
  ~Window() {
    if (!empty())
      asio::co_spawn(database_.session.executor(), drain(database_, std::move(tasks_)), asio::detached);
  }

  bool empty() const { return tasks_.empty(); }
  bool has_room() const { return empty() || (tasks_.size() < width_ && database_.window_allowance > 0); }
  // Whether next() need not wait.
  bool ready() const { return !empty() && tasks_.front().ready(); }
  // Whether the tasks are well ahead of whoever takes their results.
  bool ahead() const { return tasks_.size() >= 2 && ready() && tasks_.back().ready(); }

  // Needs room.
  void start(Task<T> task) {
    if (!empty()) --database_.window_allowance;
    tasks_.emplace_back(database_.session.executor(), std::move(task));
  }

  // The result of the oldest task.
  Task<T> next() {
    Task<T> result = tasks_.front().get();
    tasks_.pop_front();
    if (!empty()) ++database_.window_allowance;
    return result;
  }

  // For tasks without a result: starts one as soon as there is room, and waits for all.
  Task<> add(Task<T> task) {
    while (!has_room()) co_await next();
    start(std::move(task));
  }
  Task<> finish() {
    while (!empty()) co_await next();
  }

 private:
  // Tasks that nobody waits for any more hold their memory, and so their allowance, until they end.
  static Task<> drain(Database& database, std::list<async::Future<T>> tasks) {
    for (const auto& task : tasks) co_await task.ended();
    database.window_allowance += tasks.size() - 1;
  }

  Database& database_;
  std::size_t width_;
  std::list<async::Future<T>> tasks_;
};

// As much of the windows' allowance as is wanted and left, for memory that is not in a window yet.
class Loan {
 public:
  Loan(Database& database, std::size_t wanted)
      : allowance_(database.window_allowance), size_(std::min(wanted, allowance_)) {
    allowance_ -= size_;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { allowance_ += size_; }

  std::size_t size() const { return size_; }

 private:
  std::size_t& allowance_;
  std::size_t size_;
};

// The results of make_task(0) to make_task(count - 1), in order, with at most `width` running at once.
template <class MakeTask, class T = typename std::invoke_result_t<MakeTask, std::size_t>::value_type>
Task<std::vector<T>> gather(Database& database, std::size_t width, std::size_t count, MakeTask make_task) {
  Window<T> window(database, width);
  std::vector<T> results;
  for (std::size_t started = 0; results.size() < count;) {
    if (started < count && window.has_room()) {
      window.start(make_task(started++));
    } else {
      results.push_back(co_await window.next());
    }
  }
  co_return results;
}

// The results of make_task(group) for each `group_size` items in turn.
template <class Item, class MakeTask>
auto gather_groups(Database& database, std::size_t width, std::size_t group_size, std::span<Item> items,
                   MakeTask make_task) {
  return gather(database, width, (items.size() + group_size - 1) / group_size, [=](std::size_t group) {
    const std::span<Item> rest = items.subspan(group * group_size);
    return make_task(rest.first(std::min(rest.size(), group_size)));
  });
}

}  // namespace onehop::store
