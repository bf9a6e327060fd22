#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "onehop/http/exchange.hpp"

namespace onehop::http {

class Target;

using Handler = std::function<Task<>(Exchange&)>;

struct Route {
  std::string method;                // a GET route serves HEAD too
  std::string pattern;               // such as "/v1/blobs/{bucket}"; a parameter is one segment, not empty
  std::vector<std::string> query{};  // the parameters that it takes; "label.*" stands for a prefix
  bool always_admitted = false;      // served under overload too, as health checks must be
};

class Router {
 public:
  struct Entry {
    Route route;
    Handler handler;
    std::vector<std::string> segments;
  };

  // Where several routes match, the one added first wins.
  void add(Route route, Handler handler);

  // Gives a function like add() for handlers that take `store` as their first argument.
  template <class Store>
  auto adder(Store& store) {
    return [this, &store](Route route, auto handler) {
      add(std::move(route), std::bind_front(handler, std::ref(store)));
    };
  }

  // Finds the route and names the target's path parameters after it. Otherwise gives a 404, a 405, or a 400
  // for a query parameter that is unknown or repeated.
  std::variant<const Entry*, Problem> find(std::string_view method, Target& target) const;

  // The value of the Allow header.
  std::string allowed_methods(const Target& target) const;

 private:
  std::vector<Entry> entries_;
};

}  // namespace onehop::http
