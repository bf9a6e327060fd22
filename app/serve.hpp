#pragma once

#include "onehop/app/config.hpp"

namespace onehop::app {

// Serves until SIGTERM or SIGINT, and then lets requests finish. On SIGHUP it reads the tokens and the
// certificate from `sources` again. Throws if it cannot start.
void serve(Config config, const ConfigSources& sources);

}  // namespace onehop::app
