#pragma once

#include "onehop/node/process.hpp"

namespace onehop::node {

// Forks and executes. The child gets SIGKILL when the calling thread ends. Throws Error.
pid_t spawn(const Command& command);

// Leaves signals to the application's own threads.
void block_signals();

}  // namespace onehop::node
