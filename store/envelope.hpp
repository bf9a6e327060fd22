// How content is stored: one byte for the encoding, an XXH3 checksum of 8 bytes, and the payload. The
// checksum covers the row's key too, so that bytes which are damaged or misplaced are never served.
#pragma once

#include <optional>

#include "onehop/base/bytes.hpp"

namespace onehop::store {

// Compresses with LZ4 where that saves an eighth or more: bytes that are not sent cost the node nothing.
Bytes seal(std::string_view key, std::string_view content);

// Nothing if the check fails. Content that was not compressed shares the buffer of `sealed`.
std::optional<Bytes> unseal(std::string_view key, const Bytes& sealed);

}  // namespace onehop::store
