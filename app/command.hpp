#pragma once

#include "onehop/app/config.hpp"
#include "onehop/store/job.hpp"

namespace onehop::app {

// A sub-command: opens the keyspace, runs the job to its end, and meanwhile shows its progress, as a bar on a
// terminal and otherwise in the log every 30 s. Throws if the job does, or on SIGTERM or SIGINT.
void run_command(Config config, store::Job job, const store::Progress& progress);

}  // namespace onehop::app
