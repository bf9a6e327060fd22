#pragma once

#include <stdexcept>

namespace onehop::node {

// Its message is one line, fit to show to the user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The caller's stop token ended a wait.
class Interrupted : public Error {
 public:
  Interrupted() : Error("interrupted while Cassandra was starting") {}
};

}  // namespace onehop::node
