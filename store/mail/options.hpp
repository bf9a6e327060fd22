#pragma once

#include <cstdint>

namespace onehop::store::mail {

struct MailOptions {
  std::uint64_t max_size = 128 << 20;
  // A message is parsed in memory. Beyond this many bytes of them on one thread, posts are refused.
  std::uint64_t posting_memory = 256 << 20;
};

}  // namespace onehop::store::mail
