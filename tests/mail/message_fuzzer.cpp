// Any bytes are taken apart into contents that make the same bytes again. A stored record is parsed safely.
#include <algorithm>
#include <cstdlib>

#include "onehop/store/error.hpp"
#include "onehop/store/mail/base64_lines.hpp"
#include "onehop/store/mail/gmime.hpp"
#include "onehop/store/mail/split.hpp"

namespace onehop::store::mail {
namespace {

std::string_view bytes_of(const Split& split, const Extent& extent) {
  return split.contents.at(extent.content).bytes.view().substr(extent.offset, extent.length);
}

// In pieces, as it comes from chunks.
std::string wrap(std::string_view bytes, std::string_view layout, std::size_t offset = 0) {
  constexpr std::size_t piece = 7;
  Base64Wrapper wrapper(layout);
  if (offset > 0) bytes.remove_prefix(std::min<std::size_t>(wrapper.seek(offset), bytes.size()));
  std::string text;
  for (; bytes.size() > piece; bytes.remove_prefix(piece))
    text += wrapper.wrap(bytes.substr(0, piece), false);
  return text + wrapper.wrap(bytes, true);
}

void check_split(const Bytes& raw) try {
  const Split split = split_message(raw);
  const auto record = decode<MessageRecord>(encode(split.record));
  std::string joined;
  for (const Segment& segment : record.segments) {
    const std::string_view source = bytes_of(split, segment.source);
    const std::string text =
        segment.layout ? wrap(source, split.contents.at(*segment.layout).bytes) : std::string(source);
    if (std::ssize(text) != segment.raw_length) std::abort();
    joined += text;
    if (!segment.layout || text.empty()) continue;
    const std::size_t offset = raw.size() % text.size();
    if (wrap(source, split.contents.at(*segment.layout).bytes, offset) != text.substr(offset)) std::abort();
  }
  if (joined != raw.view()) std::abort();
  for (const BodyPart& part : record.body)
    to_utf8(decode_transfer(bytes_of(split, part.source), part.encoding), part.charset);
} catch (const Error& error) {
  if (error.kind() != Failure::too_large) std::abort();
}

void check_record(std::string_view row) try {
  decode<MessageRecord>(row);
} catch (const cql::Malformed&) {     // as it should
} catch (const cql::TypeMismatch&) {  // likewise
}

}  // namespace
}  // namespace onehop::store::mail

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto input = onehop::Bytes::copy_of({reinterpret_cast<const char*>(data), size});
  onehop::store::mail::check_split(input);
  onehop::store::mail::check_record(input);
  return 0;
}
