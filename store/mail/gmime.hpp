// All that is asked of GMime: the meaning of a header, transfer encodings, and character sets.
#pragma once

#include "onehop/store/mail/record.hpp"

namespace onehop::store::mail {

struct PartHeader {
  OptionalText type;  // in lower case, such as "text/plain"
  OptionalText charset;
  OptionalText boundary;
  std::string encoding;     // as GMime spells it; empty if the bytes stand for themselves
  std::string disposition;  // in lower case; empty if there is none
  OptionalText name;
  OptionalText cid;
};

// What cannot be understood is left out. If `envelope` is given, it is filled in too.
PartHeader parse_header(std::string_view header, Envelope* envelope = nullptr);

std::string decode_transfer(std::string_view encoded, const std::string& encoding);

// Without a known charset, the text is taken for UTF-8 if it can be, and otherwise for Windows-1252.
std::string to_utf8(std::string_view text, const OptionalText& charset);

// Whether it is UTF-8 without control characters.
bool is_plain_text(std::string_view text);

}  // namespace onehop::store::mail
