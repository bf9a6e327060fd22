#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace onehop {

// Immutable bytes that keep their buffer alive. Copies and slices share that buffer, which is how a chunk
// travels from a CQL frame to an HTTP socket without being copied.
class Bytes {
 public:
  Bytes() = default;
  Bytes(std::shared_ptr<const void> owner, std::string_view view) : owner_(std::move(owner)), view_(view) {}
  explicit Bytes(std::string text);

  // Fresh bytes of at most `capacity`. `fill` gets the uninitialised space and returns how much it wrote.
  template <class Fill>
  static Bytes build(std::size_t capacity, Fill fill) {
    auto buffer = std::make_shared_for_overwrite<char[]>(capacity);
    const std::string_view view(buffer.get(), fill(std::span(buffer.get(), capacity)));
    return {std::move(buffer), view};
  }

  // A copy in a buffer of its own, for keeping a small part without pinning the whole.
  static Bytes copy_of(std::string_view bytes);

  // `part` must lie within these bytes.
  Bytes slice(std::string_view part) const { return {owner_, part}; }
  Bytes slice(std::size_t offset, std::size_t length = std::string_view::npos) const {
    return slice(view_.substr(offset, length));
  }

  std::string_view view() const { return view_; }
  operator std::string_view() const { return view_; }
  const char* data() const { return view_.data(); }
  std::size_t size() const { return view_.size(); }
  bool empty() const { return view_.empty(); }

  friend bool operator==(const Bytes& a, const Bytes& b) { return a.view_ == b.view_; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view view_;
};

// Lower-case hexadecimal. from_hex takes either case, and gives nothing for anything else.
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view hex);

}  // namespace onehop
