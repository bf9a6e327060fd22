#include "onehop/store/mail/contents.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/store/mail/gmime.hpp"

namespace onehop::store::mail {

Task<std::vector<std::string>> Contents::store(std::vector<Piece> contents, std::shared_ptr<Hold> hold) {
  std::vector<Bytes> pieces;
  for (const auto& [bytes, in_row] : contents) {
    for (std::size_t offset = 0; !in_row && offset < bytes.size(); offset += chunk_size)
      pieces.push_back(bytes.slice(offset, chunk_size));
  }
  const std::vector<Digest> ids =
      co_await gather(database_, options_.window, pieces.size(),
                      [&](std::size_t i) { return chunks_.store(pieces[i], hold); });

  std::vector<std::string> records;
  auto id = ids.begin();
  for (const auto& [bytes, in_row] : contents) {
    std::string digests;
    for (std::size_t offset = 0; !in_row && offset < bytes.size(); offset += chunk_size)
      digests += id++->view();
    records.push_back(in_row ? BlobRecord::of_content(bytes) : BlobRecord::of_chunks(bytes.size(), digests));
  }
  co_return records;
}

Task<std::string> Contents::read(const MessageRecord& message, Extent extent) {
  std::string bytes;
  for (Download source = download(message.contents.at(extent.content), extent.offset, extent.length);
       !source.finished();) {
    bytes += (co_await source.next()).view();
  }
  co_return bytes;
}

Task<Body> Contents::body(const MessageRecord& message, MemoryShare& share) {
  Body body;
  for (const BodyPart& part : message.body) {
    share.grow(part.source.length);
    const std::string encoded = co_await read(message, part.source);
    co_await async::offload(database_.instance.cpu_pool.get_executor(), [&] {
      OptionalText& joined = part.is_html ? body.html : body.text;
      if (!joined) joined.emplace();
      if (!joined->empty() && !joined->ends_with('\n')) *joined += '\n';
      *joined += to_utf8(decode_transfer(encoded, part.encoding), part.charset);
    });
  }
  co_return body;
}

Task<> Contents::copy_raw(const MessageRecord& message, std::int64_t offset, std::int64_t length,
                          Sink write) {
  for (const Segment& segment : message.segments) {
    const std::int64_t start = std::max<std::int64_t>(offset, 0);
    const std::int64_t end = std::min(offset + length, segment.raw_length);
    offset -= segment.raw_length;
    if (start >= end) continue;
    if (segment.layout) {
      co_await copy_base64(message, segment, start, end - start, write);
      continue;
    }
    Download source =
        download(message.contents.at(segment.source.content), segment.source.offset + start, end - start);
    while (!source.finished()) co_await write(co_await source.next());
  }
}

Task<> Contents::copy_base64(const MessageRecord& message, Segment segment, std::uint64_t offset,
                             std::uint64_t length, const Sink& write) {
  const auto cpu = database_.instance.cpu_pool.get_executor();
  const BlobRecord layout_record(Bytes(message.contents.at(*segment.layout)));
  const std::string layout =
      co_await read(message, {*segment.layout, 0, static_cast<std::int64_t>(layout_record.size())});
  Base64Wrapper wrapper(layout);

  const auto size = static_cast<std::uint64_t>(segment.source.length);
  std::uint64_t first = 0;
  if (offset > 0) first = co_await async::offload(cpu, [&] { return std::min(wrapper.seek(offset), size); });
  // Whole groups, so that no padding appears, and enough of them for a range without any white space.
  const std::uint64_t enough = (length / 4 + 2) * 3;
  Download source =
      download(message.contents.at(segment.source.content), first, std::min(enough, size - first));
  for (bool last = false; !last && length > 0;) {
    Bytes bytes;
    if (!source.finished()) bytes = co_await source.next();
    last = source.finished();
    const Bytes text(co_await async::offload(cpu, [&] { return wrapper.wrap(bytes, last); }));
    if (!text.empty()) co_await write(text.slice(0, length));
    length -= std::min<std::uint64_t>(length, text.size());
  }
}

}  // namespace onehop::store::mail
