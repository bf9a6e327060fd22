#pragma once

#include <bit>
#include <vector>

#include "onehop/store/digest.hpp"

namespace onehop::store {

// A Bloom filter. It may take a digest for one that was added, and with another salt errs on other digests.
class DigestFilter {
 public:
  DigestFilter(std::size_t bytes, std::uint64_t salt) : bits_(bytes * 8), salt_(salt) {}

  void add(const Digest& digest) {
    for (const std::size_t place : places(digest)) bits_[place] = true;
  }
  bool may_contain(const Digest& digest) const {
    return std::ranges::all_of(places(digest), [this](std::size_t place) { return bits_[place]; });
  }

 private:
  using Words = std::array<std::uint64_t, Digest::size / 8>;

  // A digest is four independent hashes already.
  Words places(const Digest& digest) const {
    auto words = std::bit_cast<Words>(digest.bytes);
    for (std::uint64_t& word : words) word = (word * (salt_ | 1) >> 16) % bits_.size();
    return words;
  }

  std::vector<bool> bits_;
  std::uint64_t salt_;
};

}  // namespace onehop::store
