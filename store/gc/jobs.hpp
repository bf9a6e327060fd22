#pragma once

#include "onehop/store/gc/options.hpp"
#include "onehop/store/job.hpp"

namespace onehop::store {

// One collection. It leaves a line for the operator in `outcome`, which like `progress` must outlive the job.
Job collect_once(const GcOptions& options, Progress& progress, std::string& outcome);

// A collection about every `options.interval`, whatever became of the last.
Job collect_regularly(const GcOptions& options, Progress& progress);

}  // namespace onehop::store
