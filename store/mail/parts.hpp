// Finds where the parts of a message lie. GMime reads each header, but is not given the whole message: it
// cannot say where an attached message ends, and it builds every part before they can be counted.
#pragma once

#include "onehop/store/mail/gmime.hpp"

namespace onehop::store::mail {

inline constexpr std::size_t most_parts = 2000;
inline constexpr std::size_t deepest_nesting = 50;
inline constexpr std::size_t most_header_bytes = 1 << 20;  // of a message and all its parts together
inline constexpr std::size_t most_unclosed_words = 200;

// A part that is not a multipart. An attached message is one too, whatever it holds.
struct Leaf {
  PartHeader header;         // always with a type
  std::string_view encoded;  // within the message
};

struct Parts {
  Envelope envelope;
  std::vector<Leaf> leaves;  // in order
};

// Takes any bytes. Throws Error only beyond a limit.
Parts find_parts(std::string_view message);

}  // namespace onehop::store::mail
