#include "onehop/store/index/range.hpp"

#include <absl/strings/escaping.h>
#include <xxhash.h>

#include "onehop/store/error.hpp"
#include "onehop/store/index/options.hpp"

namespace onehop::store::indexes {

Range::Range() : high_(longest_key + 1, '\xff') {}

Range& Range::from(std::string_view key) {
  if (key > low_) low_ = key;
  return *this;
}

Range& Range::after(std::string_view key) {
  return from(std::string(key) + '\0');
}

Range& Range::before(std::string_view key) {
  if (key < high_) high_ = key;
  return *this;
}

Range& Range::with_prefix(std::string_view prefix) {
  std::string beyond(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  if (!beyond.empty()) {
    ++beyond.back();
    before(beyond);
  }
  return from(prefix);
}

std::string Range::cursor_at(const Id& index, std::string_view key) const {
  std::string bytes;
  cql::Writer out(bytes);
  const auto seed = XXH3_64bits_withSeed(index.data, Id::static_size(), reverse);
  out.number<std::uint64_t>(XXH3_64bits_withSeed(key.data(), key.size(), seed));
  out.raw(key);
  return absl::WebSafeBase64Escape(bytes);
}

void Range::resume(const Id& index, std::string_view cursor) {
  std::string key;
  const bool decoded = absl::WebSafeBase64Unescape({cursor.data(), cursor.size()}, &key);
  key.erase(0, sizeof(std::uint64_t));
  if (!decoded || cursor != cursor_at(index, key))
    throw Error(Failure::bad_cursor, "the cursor is not from a list of this index in this direction");
  reverse ? before(key) : after(key);
}

}  // namespace onehop::store::indexes
