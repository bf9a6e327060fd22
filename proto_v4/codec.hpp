// How C++ types become CQL values. To add a type of your own, specialise Codec:
//
//   template <>
//   struct onehop::cql::Codec<Colour> {
//     static bool accepts(const DataType& type) { return type.id == TypeId::int32; }
//     static void encode(Writer& out, Colour colour) { out.number(colour.rgb); }
//     static Colour decode(std::string_view bytes) { return {Codec<std::int32_t>::decode(bytes)}; }
//   };
//
// A codec sees only present values. Null, unset and the length prefix are dealt with here.
#pragma once

#include <optional>
#include <string_view>

#include "onehop/proto_v4/data_type.hpp"
#include "onehop/proto_v4/wire.hpp"

namespace onehop::cql {

template <class T>
struct Codec;

// A value is well formed, but is not what the C++ type can hold.
struct TypeMismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Binding an empty std::optional leaves the column alone. Bind an empty Nullable to write a tombstone.
template <class T>
struct Nullable : std::optional<T> {
  using std::optional<T>::optional;
};

template <class T>
concept Optional = std::derived_from<T, std::optional<typename T::value_type>>;

template <class T>
bool accepts(const DataType& type) {
  if constexpr (Optional<T>) {
    return accepts<typename T::value_type>(type);
  } else {
    return Codec<T>::accepts(type);
  }
}

// Writes [bytes]: what is absent becomes null.
template <class T>
void write_cell(Writer& out, const T& value) {
  if constexpr (Optional<T>) {
    value ? write_cell(out, *value) : out.number(null_length);
  } else {
    out.sized([&] { Codec<T>::encode(out, value); });
  }
}

// Writes a bound [value]: what is absent becomes unset.
template <class T>
void write_bound(Writer& out, const T& value) {
  write_cell(out, value);
}
template <class T>
void write_bound(Writer& out, const std::optional<T>& value) {
  value ? write_cell(out, *value) : out.number(unset_length);
}

template <class T>
T read_cell(Cell cell) {
  if constexpr (Optional<T>) {
    using Value = typename T::value_type;
    // Even a number may be "empty". That counts as absent unless the codec says that it can hold it.
    constexpr bool holds_empty = requires { Codec<Value>::holds_empty; };
    if (!cell || (cell->empty() && !holds_empty)) return T();
    return T(Codec<Value>::decode(*cell));
  } else {
    if (cell) return Codec<T>::decode(*cell);
    if constexpr (requires { Codec<T>::null_is_empty; }) return T();
    throw TypeMismatch("a null was read into a type that is not optional");
  }
}

// The accepts() of a codec for fixed types.
template <TypeId... Ids>
struct Accepts {
  static bool accepts(const DataType& type) { return ((type.id == Ids) || ...); }
};

}  // namespace onehop::cql
