#pragma once

#include <cstdint>

namespace onehop::store::mail {

struct MailOptions {
  std::uint64_t max_size = 128 << 20;
  std::uint64_t memory = 256 << 20;  // for each thread; see memory.hpp
};

}  // namespace onehop::store::mail
