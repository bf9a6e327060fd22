#include "onehop/store/digest.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <openssl/evp.h>

namespace onehop::store {
namespace {

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL cannot compute SHA-256");
}

// Looking the algorithm up costs as much as hashing a small blob.
const EVP_MD* sha256() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

}  // namespace

Digest Digest::of(std::string_view content) {
  Hasher hasher;
  hasher.add(content);
  return hasher.finish();
}

Digest Digest::from_bytes(std::string_view raw) {
  Digest digest;
  std::ranges::copy(cql::exactly(size, raw), digest.bytes.begin());
  return digest;
}

std::optional<Digest> Digest::from_hex(std::string_view hex) {
  const auto is_digit = [](char c) { return absl::ascii_isxdigit(c) && !absl::ascii_isupper(c); };
  if (hex.size() != 2 * size || !std::ranges::all_of(hex, is_digit)) return std::nullopt;
  return from_bytes(absl::HexStringToBytes({hex.data(), hex.size()}));
}

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check(context_ && EVP_DigestInit_ex(context_.get(), sha256(), nullptr) == 1);
}

void Hasher::add(std::string_view content) {
  check(EVP_DigestUpdate(context_.get(), content.data(), content.size()) == 1);
}

Digest Hasher::finish() {
  Digest digest;
  check(EVP_DigestFinal_ex(context_.get(), digest.bytes.data(), nullptr) == 1);
  return digest;
}

}  // namespace onehop::store
