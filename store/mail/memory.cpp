#include "onehop/store/mail/memory.hpp"

#include "onehop/store/error.hpp"

namespace onehop::store::mail {
namespace {

constexpr std::size_t first_guess = 64 << 10;

void check_size(std::uint64_t size, std::uint64_t max_size) {
  if (size <= max_size) return;
  throw Error(Failure::too_large, fmt::format("the message is above the limit of {} bytes", max_size));
}

}  // namespace

void MemoryShare::grow(std::uint64_t bytes) {
  size_ += bytes;
  budget_.used += bytes;
  if (budget_.used > std::max(budget_.limit, size_))
    throw Error(Failure::busy, "too many large messages are being handled at once");
}

// Only bytes that have arrived count, since the pages of the rest are untouched.
Task<Bytes> read_message(Source source, std::uint64_t max_size, MemoryShare& share) {
  check_size(source.size.value_or(0), max_size);
  std::size_t size = 0;
  std::size_t capacity = source.size.value_or(first_guess) + 1;
  auto buffer = std::make_shared_for_overwrite<char[]>(capacity);
  while (const std::size_t more = co_await source.read_some({buffer.get() + size, capacity - size})) {
    check_size(size += more, max_size);
    share.grow(more);
    if (size < capacity) continue;
    auto larger = std::make_shared_for_overwrite<char[]>(capacity *= 2);
    std::copy_n(buffer.get(), size, larger.get());
    buffer = std::move(larger);
  }
  const std::string_view view(buffer.get(), size);
  co_return Bytes(std::move(buffer), view);
}

}  // namespace onehop::store::mail
