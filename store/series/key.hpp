// What names a series: its key, which spells out the name and the sorted labels, and its id, a hash of that.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "onehop/proto_v4/scalars.hpp"

namespace onehop::store::series {

inline constexpr std::string_view name_label = "__name__";

struct Label {
  std::string_view name;
  std::string_view value;

  auto operator<=>(const Label&) const = default;
};

// Appends the key to `out`, and sorts `labels`. As in Prometheus, a label with an empty value is no label.
// Throws Error for a name or label that cannot be.
void append_key(std::string& out, std::string_view name, std::span<Label> labels);

bool is_name(std::string_view text);

// These give views into the key.
std::string_view name_of(std::string_view key);
std::vector<Label> labels_of(std::string_view key);

using Shard = std::int8_t;
inline constexpr Shard shard_count = 16;

// 96 bits: among a billion series, the chance of any collision is below one in 10^11.
struct SeriesId {
  static constexpr std::size_t size = 12;

  static SeriesId of(std::string_view key);
  static SeriesId from_bytes(std::string_view raw) {
    SeriesId id;
    std::memcpy(id.bytes.data(), raw.data(), size);
    return id;
  }

  std::string_view view() const { return {reinterpret_cast<const char*>(bytes.data()), size}; }
  Shard shard() const { return static_cast<Shard>(bytes[0] % shard_count); }
  std::uint8_t slot() const { return bytes[1]; }
  friend std::uint64_t hash_value(const SeriesId& id) {
    std::uint64_t hash = 0;
    std::memcpy(&hash, &id.bytes[size - sizeof hash], sizeof hash);
    return hash;
  }

  bool operator==(const SeriesId& other) const { return view() == other.view(); }
  auto operator<=>(const SeriesId& other) const { return view() <=> other.view(); }

  std::array<unsigned char, size> bytes{};
};

struct Series {
  SeriesId id;
  std::string key;
};

}  // namespace onehop::store::series

template <>
struct onehop::cql::Codec<onehop::store::series::SeriesId> : Accepts<TypeId::blob> {
  using SeriesId = store::series::SeriesId;
  static void encode(Writer& out, const SeriesId& id) { out.raw(id.view()); }
  static SeriesId decode(std::string_view bytes) {
    return SeriesId::from_bytes(exactly(SeriesId::size, bytes));
  }
};
