#pragma once

#include <functional>

#include "onehop/async/task.hpp"

namespace onehop::store {

using IndexedWork = std::function<Task<>(std::size_t)>;

// Runs work(0) to work(count - 1), at most `width` at once. After a failure or a cancellation it starts no
// more, and throws once those under way have ended. So, unlike a Window's tasks, they may refer to the
// caller's variables, and a slow one holds up no other.
Task<> in_parallel(std::size_t width, std::size_t count, IndexedWork work);

}  // namespace onehop::store
