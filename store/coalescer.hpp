#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>

#include "onehop/async/waiter.hpp"

namespace onehop::store {

// Lets small requests that are bound for the same place share one trip to Cassandra, without a timer.
//
// A group leaves when it is full; when the thread has nothing else ready, unless its lane already has enough
// trips under way; or when one of those returns. So a lone request never waits, and groups grow with the
// load. Nobody joins a group that has left, which is what makes sharing safe for rows that can change.
template <class Lane, class Item>
class Coalescer {
 public:
  struct Limits {
    std::size_t group_size;
    std::size_t trips;  // of one lane, beyond which only full groups leave
  };
  using Trip = std::function<Task<>(const Lane&, std::span<Item* const>)>;

  Coalescer(Executor executor, Limits limits, Trip trip)
      : executor_(std::move(executor)), limits_(limits), trip_(std::move(trip)) {}

  // Ends when the item's trip has, with the same exception if that threw.
  Task<> submit(Lane lane, Item& item) {
    Passenger passenger;
    const auto queue = lanes_.try_emplace(std::move(lane)).first;
    Group& group = queue->second.boarding;
    group.items.push_back(&item);
    group.passengers.push_back(passenger);
    if (group.items.size() == limits_.group_size) {
      depart(queue);
    } else {
      schedule(queue);
    }
    co_await passenger.wait();
    if (passenger.failure) std::rethrow_exception(passenger.failure);
  }

 private:
  struct Passenger : async::Waiter, async::Linked {
    std::exception_ptr failure;
  };
  struct Group {
    std::vector<Item*> items;
    async::LinkedList<Passenger> passengers;
  };
  struct Queue {
    Group boarding;
    std::size_t trips = 0;
    bool scheduled = false;
  };
  using Position = typename std::map<Lane, Queue>::iterator;

  // Looks at the lane once the thread has run what is ready, and forgets it if it is unused. Nothing is left
  // queued behind the last passenger, who may destroy the coalescer.
  void schedule(Position position) {
    Queue& queue = position->second;
    if (queue.scheduled || queue.trips >= limits_.trips) return;
    if (queue.boarding.items.empty()) {
      if (queue.trips == 0) lanes_.erase(position);
      return;
    }
    queue.scheduled = true;
    asio::post(executor_, [this, position, &queue] {
      queue.scheduled = false;
      queue.boarding.items.empty() ? schedule(position) : depart(position);
    });
  }

  void depart(Position position) {
    ++position->second.trips;
    auto group = std::make_unique<Group>(std::exchange(position->second.boarding, {}));
    Task<> trip = trip_(position->first, group->items);
    asio::co_spawn(executor_, std::move(trip),
                   [this, position, group = std::move(group)](const std::exception_ptr& failure) {
                     --position->second.trips;
                     schedule(position);
                     while (!group->passengers.empty()) {
                       Passenger& passenger = group->passengers.front();
                       group->passengers.pop_front();
                       passenger.failure = failure;
                       passenger.wake();
                     }
                   });
  }

  Executor executor_;
  Limits limits_;
  Trip trip_;
  std::map<Lane, Queue> lanes_;
};

}  // namespace onehop::store
