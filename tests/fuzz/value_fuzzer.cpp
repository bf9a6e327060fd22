// Any bytes are refused or decoded, and what was decoded survives being encoded and decoded again.
#include <cstdlib>

#include "onehop/proto_v4/big_numbers.hpp"
#include "onehop/proto_v4/composites.hpp"
#include "onehop/proto_v4/scalars.hpp"

namespace onehop::cql {
namespace {

struct Record {
  std::int32_t number;
  std::optional<std::string> text;
  std::vector<Inet> addresses;
  std::optional<Period> period;
  bool operator==(const Record&) const = default;
};

}  // namespace

template <>
struct Codec<Record> : RecordCodec<Record> {};

namespace {

template <class T>
std::optional<T> decode(std::string_view bytes) try {
  return Codec<T>::decode(bytes);
} catch (const Malformed&) {
  return std::nullopt;
} catch (const TypeMismatch&) {
  return std::nullopt;
}

template <class T>
void round_trip(std::string_view input) {
  const std::optional<T> value = decode<T>(input);
  if (!value) return;
  std::string bytes;
  Writer out(bytes);
  Codec<T>::encode(out, *value);
  if constexpr (std::floating_point<T>) {
    if (bytes != input) std::abort();  // NaN is unequal to itself
  } else {
    if (decode<T>(bytes) != value) std::abort();
  }
}

template <class... T>
constexpr std::array round_trips_of{&round_trip<T>...};

constexpr auto round_trips =
    round_trips_of<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, float, double, Timestamp,
                   Date, TimeOfDay, Period, Uuid, Inet, Varint, Decimal, std::vector<Bytes>,
                   std::set<std::int16_t>, std::map<std::string, std::vector<std::optional<std::int8_t>>>,
                   std::tuple<bool, std::optional<Raw>>, std::vector<Record>>;

}  // namespace

// The first byte chooses the type.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (size > 0) round_trips[static_cast<std::uint8_t>(data[0]) % round_trips.size()]({data + 1, size - 1});
  return 0;
}

}  // namespace onehop::cql
