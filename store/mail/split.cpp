#include "onehop/store/mail/split.hpp"

#include "onehop/store/mail/base64_lines.hpp"
#include "onehop/store/mail/parts.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::int32_t skeleton = 0;
// Lists read whole rows, so a row keeps only so much of its message's text.
constexpr std::size_t most_in_row = 16 << 10;
// A chunk's key and bookkeeping take more than this.
constexpr std::size_t smallest_chunk = 64;

bool is_body(const PartHeader& header) {
  return (header.type == "text/plain" || header.type == "text/html") && !header.name &&
         (header.disposition.empty() || header.disposition == "inline");
}

class Splitter {
 public:
  explicit Splitter(const Bytes& raw) : raw_(raw) {}

  Split run() && {
    Parts parts = find_parts(raw_);
    record_.size = std::ssize(raw_);
    record_.envelope = std::move(parts.envelope);
    for (Leaf& leaf : parts.leaves) is_body(leaf.header) ? add_body(leaf) : add_attachment(leaf);
    keep_until(raw_.size());
    const bool small = skeleton_.size() <= most_in_row;
    contents_[skeleton] = {Bytes(std::move(skeleton_)), small};
    return {std::move(record_), std::move(contents_)};
  }

 private:
  void add_body(Leaf& leaf) {
    keep_until(offset_of(leaf));
    Extent source{skeleton, std::ssize(skeleton_), std::ssize(leaf.encoded)};
    if (leaf.encoded.size() > most_in_row / 2) cut(leaf, source = add(raw_.slice(leaf.encoded)));
    record_.body.push_back(
        {source, leaf.header.encoding, leaf.header.charset, leaf.header.type == "text/html"});
  }

  void add_attachment(Leaf& leaf) {
    const Extent decoded = cut_attachment(leaf);
    PartHeader& header = leaf.header;
    const bool is_inline = header.disposition == "inline" || (header.disposition.empty() && header.cid);
    record_.attachments.push_back({std::move(header.name), std::move(*header.type), std::move(header.charset),
                                   std::move(header.cid), is_inline, decoded.length, decoded.content});
  }

  Extent cut_attachment(const Leaf& leaf) {
    const std::string& encoding = leaf.header.encoding;
    if (auto unwrapped = encoding == "base64" ? unwrap_base64(leaf.encoded) : std::nullopt) {
      const Extent decoded = add(Bytes(std::move(unwrapped->bytes)));
      cut(leaf, decoded, add(Bytes(std::move(unwrapped->layout))).content);
      return decoded;
    }
    const Extent encoded = add(raw_.slice(leaf.encoded));
    cut(leaf, encoded);
    return encoding.empty() ? encoded : add(Bytes(decode_transfer(leaf.encoded, encoding)));
  }

  Extent add(Bytes bytes) {
    const Extent whole{static_cast<std::int32_t>(contents_.size()), 0, std::ssize(bytes)};
    const bool tiny = bytes.size() < smallest_chunk;
    contents_.push_back({std::move(bytes), tiny});
    return whole;
  }

  // The leaf's bytes will come from `source`, and not from the skeleton.
  void cut(const Leaf& leaf, Extent source, std::optional<std::int32_t> layout = {}) {
    keep_until(offset_of(leaf));
    record_.segments.push_back({source, std::ssize(leaf.encoded), layout});
    position_ += leaf.encoded.size();
  }

  void keep_until(std::size_t end) {
    std::vector<Segment>& segments = record_.segments;
    if (segments.empty() || segments.back().source.content != skeleton)
      segments.push_back({{skeleton, std::ssize(skeleton_)}});
    const std::string_view kept = raw_.view().substr(position_, end - position_);
    skeleton_ += kept;
    segments.back().raw_length = segments.back().source.length += std::ssize(kept);
    position_ = end;
  }

  std::size_t offset_of(const Leaf& leaf) const { return leaf.encoded.data() - raw_.data(); }

  const Bytes& raw_;
  std::size_t position_ = 0;  // The segments cover the message up to here.
  std::string skeleton_;
  MessageRecord record_;
  std::vector<Piece> contents_{1};
};

}  // namespace

Split split_message(const Bytes& raw) {
  return Splitter(raw).run();
}

}  // namespace onehop::store::mail
