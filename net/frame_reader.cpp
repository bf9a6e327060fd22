#include "onehop/net/frame_reader.hpp"

#include <algorithm>

namespace onehop::net {
namespace {

constexpr std::size_t usual_capacity = 60 << 10;
// Read past a large frame: enough to learn the next one's size, and little to copy into its buffer.
constexpr std::size_t read_ahead = 2 << 10;

}  // namespace

std::span<char> FrameReader::space() {
  if (capacity_ - begin_ < std::max(awaited_, read_ahead)) {
    const std::size_t capacity = std::max(usual_capacity, awaited_ + read_ahead);
    auto buffer = std::make_shared_for_overwrite<char[]>(capacity);
    end_ = unread().copy(buffer.get(), capacity);
    begin_ = 0;
    buffer_ = std::move(buffer);
    capacity_ = capacity;
  }
  return {buffer_.get() + end_, capacity_ - end_};
}

std::optional<cql::Frame> FrameReader::next() {
  const std::string_view bytes = unread();
  const auto header = cql::parse_response_header(bytes);
  awaited_ = header ? cql::header_size + header->body_size : 0;
  if (!header || bytes.size() < awaited_) return std::nullopt;

  begin_ += awaited_;
  return cql::Frame{*header, Bytes(buffer_, bytes.substr(cql::header_size, header->body_size))};
}

}  // namespace onehop::net
