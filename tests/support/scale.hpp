#pragma once

#include <cstdlib>

namespace onehop::test {

// The size that suits CI, or the full one where ONEHOP_TEST_FULL is set.
template <class Size>
Size scaled(Size brief, Size full) {
  return secure_getenv("ONEHOP_TEST_FULL") != nullptr ? full : brief;
}

}  // namespace onehop::test
