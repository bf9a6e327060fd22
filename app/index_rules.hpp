#pragma once

#include "onehop/app/settings.hpp"

namespace onehop::app {

// The setting indexes.rules: an array of {prefix, table, keyspace}.
Assign index_rules(std::vector<store::indexes::Rule>& target);

}  // namespace onehop::app
