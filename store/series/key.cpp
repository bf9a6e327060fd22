#include "onehop/store/series/key.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <xxhash.h>

#include "onehop/base/utf8.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::series {
namespace {

constexpr char separator = '\xff';  // No UTF-8 text holds it.
constexpr std::size_t longest_name = 256;
constexpr std::size_t most_labels = 64;
constexpr std::size_t longest_key = 8192;

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(Failure::bad_name, fmt::format(message, std::forward<Args>(args)...));
}

char* copy_text(std::string_view text, char* out) {
  unsigned char seen = 0;
  for (const char c : text) seen |= static_cast<unsigned char>(*out++ = c);
  if (seen >= 0x80 && !is_utf8(text)) refuse("names and labels must be UTF-8");
  return out;
}

}  // namespace

void append_key(std::string& out, std::string_view name, std::span<Label> labels) {
  if (name.empty() || name.size() > longest_name)
    refuse("a series needs a name of 1 to {} bytes", longest_name);
  if (labels.size() > most_labels) refuse("a series may have at most {} labels", most_labels);
  const auto out_of_order = [](const Label& a, const Label& b) { return a.name >= b.name; };
  if (std::ranges::adjacent_find(labels, out_of_order) != labels.end()) {
    std::ranges::sort(labels);
    const auto repeated = std::ranges::adjacent_find(labels, out_of_order);
    if (repeated != labels.end()) refuse("the label '{:.64}' is given twice", repeated->name);
  }

  std::size_t size = name.size();
  for (const Label& label : labels) {
    if (label.name.empty() || label.name == name_label) refuse("a label cannot be named '{}'", label.name);
    if (!label.value.empty()) size += 2 + label.name.size() + label.value.size();
  }
  if (size > longest_key) refuse("a series' name and labels may have at most {} bytes together", longest_key);

  out.append(size, separator);
  char* at = copy_text(name, out.data() + out.size() - size);
  for (const Label& label : labels) {
    if (!label.value.empty()) at = copy_text(label.value, copy_text(label.name, at + 1) + 1);
  }
}

bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= longest_name && is_utf8(text);
}

std::string_view name_of(std::string_view key) {
  return key.substr(0, key.find(separator));
}

std::vector<Label> labels_of(std::string_view key) {
  std::vector<Label> labels;
  const auto next = [&key] {
    key.remove_prefix(std::min(key.size(), name_of(key).size() + 1));
    return name_of(key);
  };
  for (std::string_view name = next(); !name.empty(); name = next()) labels.push_back({name, next()});
  return labels;
}

SeriesId SeriesId::of(std::string_view key) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(key.data(), key.size()));
  return from_bytes({reinterpret_cast<const char*>(hash.digest), size});
}

}  // namespace onehop::store::series
