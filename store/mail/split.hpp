// Takes a message apart into contents that other messages may share, and a record of how they fit together.
//
// Each attachment is a content, decoded. The raw message draws on that very content if the attachment was
// sent plain or in base64. Other encodings cannot be repeated exactly, so their text is a second content. A
// long text or HTML part is one too, and what is left, mostly headers, is the first content: the skeleton.
#pragma once

#include "onehop/store/mail/record.hpp"

namespace onehop::store::mail {

struct Piece {
  Bytes bytes;
  bool in_row = false;  // and not in chunks
};

struct Split {
  MessageRecord record;  // without `received` and `contents`
  std::vector<Piece> contents;
};

// Long work, for the CPU pool. Throws Error if the message is beyond a limit of parts.hpp.
Split split_message(const Bytes& raw);

}  // namespace onehop::store::mail
