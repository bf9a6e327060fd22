#pragma once

#include <cstddef>

namespace onehop::node {

// A quarter of the machine's or the container's memory, from 512 MiB to 4 GiB.
// The rest is better spent on the page cache, which is what Cassandra reads from.
std::size_t default_heap_mib();

}  // namespace onehop::node
