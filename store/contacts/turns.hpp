#pragma once

#include <map>

#include <boost/asio/post.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::store::contacts {

// Runs one thread's tasks for the same key one after another, so that they need not compete in a database.
class Turns {
 public:
  explicit Turns(Executor executor) : executor_(std::move(executor)) {}

  template <class T>
  Task<T> run(std::string key, Task<T> task) {
    const auto [queue, free] = queues_.try_emplace(std::move(key));
    if (!free) {
      Entry entry;
      queue->second.push_back(entry);
      co_await entry.wait();
    }
    const Turn turn{*this, queue};
    co_return co_await std::move(task);
  }

 private:
  struct Entry : async::Waiter, async::Linked {};
  using Queues = std::map<std::string, async::LinkedList<Entry>>;

  struct Turn {
    // NOLINTNEXTLINE(bugprone-exception-escape): only running out of memory throws here.
    ~Turn() {
      if (queue->second.empty()) {
        turns.queues_.erase(queue);
      } else {
        asio::post(turns.executor_, [&next = queue->second.front()] { next.wake(); });
        queue->second.pop_front();
      }
    }

    Turns& turns;
    Queues::iterator queue;
  };

  Executor executor_;
  Queues queues_;
};

}  // namespace onehop::store::contacts
