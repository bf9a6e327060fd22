// What the stores parse when they read a row: its envelope, and a blob's record.
#include <cstdlib>

#include "onehop/store/blob/record.hpp"
#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

void check_record(const Bytes& input) try {
  const BlobRecord record(input);
  if (record.is_inline()) return require(record.content().size() == record.size());
  std::uint64_t size = 0;
  for (std::size_t chunk = 0; size < record.size(); size += record.chunk_length(chunk++)) record.chunk(chunk);
  require(size == record.size());
} catch (const Error& error) {
  require(error.kind() == Failure::damaged);
}

}  // namespace
}  // namespace onehop::store

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace onehop::store;
  const auto input = onehop::Bytes::copy_of({reinterpret_cast<const char*>(data), size});
  check_record(input);
  unseal("key", input);
  require(unseal("key", seal("key", input)) == input);
  return 0;
}
