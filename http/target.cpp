#include "onehop/http/target.hpp"

#include <charconv>

#include <fmt/format.h>

#include "onehop/http/problem.hpp"
#include "onehop/http/text.hpp"

namespace onehop::http {
namespace {

constexpr std::size_t max_parts = 100;

void add(std::vector<Field>& parts, Field part) {
  if (parts.size() == max_parts) {
    throw Problem(400, "bad-target",
                  fmt::format("the URL has more than {} segments or parameters", max_parts));
  }
  parts.push_back(part);
}

// `escape` is such as "%2F".
char unescape(std::string_view escape) {
  unsigned char byte = 0;
  if (std::from_chars(escape.data() + 1, escape.data() + escape.size(), byte, 16).ptr - escape.data() != 3) {
    throw Problem(400, "bad-target", fmt::format("'{}' in the URL is not a valid percent escape", escape));
  }
  return static_cast<char>(byte);
}

}  // namespace

void Target::parse(std::string_view encoded) {
  segments_.clear();
  query_.clear();
  decoded_.clear();
  // Decoding never lengthens, so the views into this stay valid.
  if (decoded_.capacity() < encoded.size()) decoded_.reserve(encoded.size());

  encoded_path_ = take_until(encoded, '?');
  for (std::string_view path = encoded_path_; !path.empty();) {
    const std::string_view segment = path.substr(1, path.find('/', 1) - 1);
    add(segments_, {{}, decode(segment, '+')});
    path.remove_prefix(1 + segment.size());
  }
  while (!encoded.empty()) {
    std::string_view pair = take_until(encoded, '&');
    if (pair.empty()) continue;
    const std::string_view name = take_until(pair, '=');
    add(query_, {decode(name, ' '), decode(pair, ' ')});
  }
}

std::string_view Target::decode(std::string_view text, char plus) {
  if (text.find('%') == std::string_view::npos && text.find('+') == std::string_view::npos) return text;
  const std::size_t start = decoded_.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%') {
      decoded_ += unescape(text.substr(i, 3));
      i += 2;
    } else {
      decoded_ += text[i] == '+' ? plus : text[i];
    }
  }
  return std::string_view(decoded_).substr(start);
}

}  // namespace onehop::http
