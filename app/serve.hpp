#pragma once

#include "onehop/app/config.hpp"

namespace onehop::app {

// Serves until SIGTERM or SIGINT, and then lets requests finish. Throws if it cannot start.
void serve(Config config);

}  // namespace onehop::app
