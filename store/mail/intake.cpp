#include "onehop/store/mail/intake.hpp"

#include "onehop/store/error.hpp"

namespace onehop::store::mail {

// Only bytes that have arrived count, since the pages of the rest are untouched.
Task<Bytes> Intake::read(Source source) {
  constexpr std::size_t first_guess = 64 << 10;
  check_size(source.size.value_or(0));
  std::size_t capacity = source.size.value_or(first_guess) + 1;
  auto buffer = std::make_shared_for_overwrite<char[]>(capacity);
  while (const std::size_t more = co_await source.read_some({buffer.get() + size_, capacity - size_})) {
    size_ += more;
    thread_total_ += more;
    check_size(size_);
    if (thread_total_ > std::max(options_.posting_memory, size_))
      throw Error(Failure::busy, "too many large messages are being posted at once");
    if (size_ < capacity) continue;
    auto larger = std::make_shared_for_overwrite<char[]>(capacity *= 2);
    std::copy_n(buffer.get(), size_, larger.get());
    buffer = std::move(larger);
  }
  const std::string_view view(buffer.get(), size_);
  co_return Bytes(std::move(buffer), view);
}

void Intake::check_size(std::uint64_t size) const {
  if (size <= options_.max_size) return;
  throw Error(Failure::too_large,
              fmt::format("the message is above the limit of {} bytes", options_.max_size));
}

}  // namespace onehop::store::mail
