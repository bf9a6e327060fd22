#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "onehop/proto_v4/scalars.hpp"

struct evp_md_ctx_st;

namespace onehop::store {

// A SHA-256, which names content.
struct Digest {
  static constexpr std::size_t size = 32;

  static Digest of(std::string_view content);
  static Digest from_bytes(std::string_view raw);
  // Only lower case, so that content has one name.
  static std::optional<Digest> from_hex(std::string_view hex);

  std::string_view view() const { return {reinterpret_cast<const char*>(bytes.data()), size}; }
  std::string hex() const { return to_hex(view()); }
  auto operator<=>(const Digest&) const = default;

  std::array<unsigned char, size> bytes{};
};

class Hasher {
 public:
  Hasher();
  void add(std::string_view content);
  Digest finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace onehop::store

template <>
struct onehop::cql::Codec<onehop::store::Digest> : Accepts<TypeId::blob> {
  static void encode(Writer& out, const store::Digest& digest) { out.raw(digest.view()); }
  static store::Digest decode(std::string_view bytes) { return store::Digest::from_bytes(bytes); }
};
