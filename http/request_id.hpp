#pragma once

#include <algorithm>
#include <array>

#include "onehop/base/random.hpp"
#include "onehop/http/request.hpp"

namespace onehop::http {

// The X-Request-Id of one request after another: the client's own if it is plain, and otherwise a new one.
class RequestId {
 public:
  std::string_view of(const Request& request) {
    if (id_.empty()) {
      const std::string_view given = request.header("X-Request-Id").value_or("");
      id_ = is_plain(given) ? given : next();
    }
    return id_;
  }

  void forget() { id_ = {}; }

 private:
  static constexpr std::size_t longest = 128;

  static bool is_plain(std::string_view id) {
    const auto allowed = [](char c) {
      return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
             std::string_view("-_.:+/=").find(c) != std::string_view::npos;
    };
    return !id.empty() && id.size() <= longest && std::ranges::all_of(id, allowed);
  }

  // An odd step visits every value before it repeats, and this one makes neighbours look unlike.
  std::string_view next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    for (char& digit : text_) {
      digit = "0123456789abcdef"[bits >> 60];
      bits <<= 4;
    }
    return {text_.data(), text_.size()};
  }

  std::uint64_t state_ = random_number();
  std::array<char, 16> text_{};
  std::string_view id_;
};

}  // namespace onehop::http
