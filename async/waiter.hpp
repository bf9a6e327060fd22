#pragma once

#include <optional>

#include <boost/intrusive/list.hpp>

#include "onehop/async/task.hpp"

namespace onehop::async {

// A list of objects that it does not own. They leave it when they are destroyed.
using Linked = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
template <class T>
using LinkedList = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

// Parks one coroutine until other code on its thread wakes it. Cancellation does not cut the wait short, so
// whatever the coroutine lent out stays valid until then.
class Waiter {
 public:
  Task<> wait() {
    return asio::async_initiate<decltype(use_task), void()>(
        [this](Handler handler) { handler_.emplace(std::move(handler)); }, use_task);
  }

  // Runs the parked coroutine, if any, up to its next suspension. That may destroy this Waiter.
  void wake() {
    if (!handler_) return;
    Handler handler = std::move(*handler_);
    handler_.reset();
    handler();
  }

 private:
  using Handler = asio::async_result<asio::use_awaitable_t<Executor>, void()>::handler_type;
  std::optional<Handler> handler_;
};

// A Waiter for any number of coroutines.
class Event {
 public:
  Task<> wait() {
    Entry entry;
    entries_.push_back(entry);
    co_await entry.wait();
  }

  void wake_all() {
    LinkedList<Entry> waiting = std::move(entries_);
    while (!waiting.empty()) {
      Entry& entry = waiting.front();
      waiting.pop_front();
      entry.wake();
    }
  }

 private:
  struct Entry : Waiter, Linked {};
  LinkedList<Entry> entries_;
};

}  // namespace onehop::async
