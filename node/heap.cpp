#include "onehop/node/heap.hpp"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <unistd.h>

#include "onehop/node/files.hpp"

namespace onehop::node {

std::size_t default_heap_mib() {
  std::size_t bytes = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; absl::SimpleAtoi(read_file(file), &limit)) bytes = std::min(bytes, limit);
  }
  return std::clamp<std::size_t>((bytes >> 20) / 4, 512, 4096);
}

}  // namespace onehop::node
