#pragma once

#include <functional>
#include <map>

#include <toml++/toml.h>

#include "onehop/app/config.hpp"

namespace onehop::app {

struct Value {
  const toml::node& node;
  std::optional<std::string> typed{};  // outside a file: the text as it was given
  std::string name{};                  // what stood for * in the setting's key
};

// Throws std::invalid_argument with what the value must be.
using Assign = std::function<void(const Value&)>;

// Every setting by its dotted name, bound to its place in `config`. A table's members are settings of their
// own.
std::map<std::string, Assign> settings_of(Config& config);

}  // namespace onehop::app
