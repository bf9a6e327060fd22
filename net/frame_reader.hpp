#pragma once

#include <memory>
#include <optional>
#include <span>

#include "onehop/proto_v4/frame.hpp"

namespace onehop::net {

// Cuts a byte stream into frames. Their bodies share the buffer that the socket was read into.
class FrameReader {
 public:
  // Where the next read goes. Call it once next() has nothing more.
  std::span<char> space();
  void commit(std::size_t size) { end_ += size; }

  // Throws cql::Malformed.
  std::optional<cql::Frame> next();

 private:
  std::string_view unread() const { return {buffer_.get() + begin_, end_ - begin_}; }

  std::shared_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t awaited_ = 0;  // the size of the frame at begin_, once its header has come
};

}  // namespace onehop::net
