#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "onehop/http/access.hpp"
#include "onehop/http/exchange.hpp"

namespace onehop::http {

class Target;

using Handler = std::function<Task<>(Exchange&)>;

struct Route {
  Route(std::string its_method, std::string its_pattern, Role needed,
        std::vector<std::string> parameters = {})
      : method(std::move(its_method)),
        pattern(std::move(its_pattern)),
        role(needed),
        query(std::move(parameters)) {}

  std::string method;              // a GET route serves HEAD too
  std::string pattern;             // such as "/v1/blobs/{bucket}"; a parameter is one segment, not empty
  Role role;                       // the weakest that may use it
  std::vector<std::string> query;  // the parameters that it takes; "label.*" stands for a prefix
};

class Router {
 public:
  struct Entry {
    Area area;
    Route route;
    Handler handler;
    std::vector<std::string> segments;
  };

  // Where several routes match, the one added first wins. Those of Area::server are served under overload
  // too, as health checks must be.
  void add(Area area, Route route, Handler handler);

  // Gives a function like add() for an area's handlers, which take `store` as their first argument.
  template <class Store>
  auto adder(Area area, Store& store) {
    return [this, area, &store](Route route, auto handler) {
      add(area, std::move(route), std::bind_front(handler, std::ref(store)));
    };
  }

  std::span<const Entry> entries() const { return entries_; }

  // Finds the route, if there is one, and names the target's path parameters after it.
  const Entry* find(std::string_view method, Target& target) const;

  // The value of the Allow header. Empty if no route has this path.
  std::string allowed_methods(const Target& target) const;

 private:
  std::vector<Entry> entries_;
};

// A 400 for a query parameter that is unknown or repeated.
std::optional<Problem> check_query(const Route& route, std::span<const Field> query);

}  // namespace onehop::http
