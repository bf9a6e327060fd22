// The notations of section 3 of the protocol specification: [int], [string], [bytes] and so on.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/endian/conversion.hpp>

namespace onehop::cql {

// Received bytes break the protocol.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A request holds more than the protocol can express.
struct TooLarge : std::length_error {
  using std::length_error::length_error;
};

// [bytes]: nothing stands for null.
using Cell = std::optional<std::string_view>;

inline constexpr std::int32_t null_length = -1;
inline constexpr std::int32_t unset_length = -2;

template <class T>
concept WireNumber = std::integral<T> || std::is_enum_v<T>;

// Consumes bytes from the front. Views point into the input. Throws Malformed on running out.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view raw(std::size_t size) {
    if (size > rest_.size()) throw_truncated();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <WireNumber T>
  T number() {
    T value;
    const std::string_view bytes = raw(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return boost::endian::big_to_native(value);
  }

  // An [int] count of items of at least `item_size` bytes each. A count that cannot fit is refused before
  // anybody reserves room for it.
  std::size_t count(std::size_t item_size) {
    const auto items = number<std::int32_t>();
    if (items < 0 || static_cast<std::size_t>(items) * item_size > rest_.size()) throw_truncated();
    return items;
  }

  // [string] and [short bytes].
  std::string_view string() { return raw(number<std::uint16_t>()); }
  std::vector<std::string> string_list();

  Cell cell() {
    const auto length = number<std::int32_t>();
    return length < 0 ? Cell() : raw(length);
  }

 private:
  [[noreturn]] static void throw_truncated();

  std::string_view rest_;
};

// Appends to a buffer. Throws TooLarge for what a length field cannot hold.
class Writer {
 public:
  explicit Writer(std::string& out) : out_(out) {}

  void raw(std::string_view bytes) { out_.append(bytes); }

  template <WireNumber T>
  void number(T value) {
    value = boost::endian::native_to_big(value);
    out_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void short_count(std::size_t count) { number(checked<std::uint16_t>(count)); }
  void int_count(std::size_t count) { number(checked<std::int32_t>(count)); }

  // [string] and [short bytes].
  void string(std::string_view text) {
    short_count(text.size());
    raw(text);
  }

  // [bytes] and [long string].
  void cell(Cell bytes) {
    if (!bytes) return number(null_length);
    int_count(bytes->size());
    raw(*bytes);
  }

  // Whatever `write` appends, preceded by its length as an [int].
  template <std::invocable Write>
  void sized(Write write) {
    const std::size_t start = out_.size();
    number(std::int32_t{});
    write();
    const auto length = boost::endian::native_to_big(checked<std::int32_t>(out_.size() - start - 4));
    std::memcpy(out_.data() + start, &length, sizeof length);
  }

 private:
  template <class T>
  static T checked(std::size_t count) {
    if (count > std::numeric_limits<T>::max()) throw_too_large(count, std::numeric_limits<T>::max());
    return static_cast<T>(count);
  }
  [[noreturn]] static void throw_too_large(std::size_t count, std::size_t limit);

  std::string& out_;
};

enum class Consistency : std::uint16_t {
  any,
  one,
  two,
  three,
  quorum,
  all,
  local_quorum,
  each_quorum,
  serial,
  local_serial,
  local_one,
};

// Cassandra's spelling, such as LOCAL_QUORUM.
std::string_view name(Consistency level);
std::optional<Consistency> parse_consistency(std::string_view text);

constexpr bool is_local(Consistency level) {
  return level == Consistency::local_one || level == Consistency::local_quorum ||
         level == Consistency::local_serial;
}

}  // namespace onehop::cql
