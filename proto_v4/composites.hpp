// Codecs for lists, sets, maps, tuples and user-defined types.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include <boost/pfr/core.hpp>

#include "onehop/proto_v4/codec.hpp"

namespace onehop::cql {

// The fields of a std::tuple or of a plain struct, as a tuple of references.
template <class T>
auto fields_of(T& record) {
  if constexpr (std::is_aggregate_v<T>) {
    return boost::pfr::structure_tie(record);
  } else {
    return std::apply([](auto&... field) { return std::tie(field...); }, record);
  }
}

// What a tuple's or struct's field types allow, without an instance of it.
template <class T, class Tied = decltype(fields_of(std::declval<T&>()))>
struct Fields;
template <class T, class... Field>
struct Fields<T, std::tuple<Field&...>> {
  static constexpr std::array<bool (*)(const DataType&), sizeof...(Field)> acceptors{&accepts<Field>...};
  template <class Wanted>
  static constexpr bool has =
      (... || (std::same_as<Field, Wanted> || std::same_as<Field, std::optional<Wanted>>));

  // Calls `read` once per field, in order, with the field's std::type_identity.
  template <class Read>
  static T build([[maybe_unused]] Read read) {
    return T{read(std::type_identity<Field>())...};
  }
};

template <class Sequence>
struct SequenceCodec {
  using Element = std::remove_const_t<typename Sequence::value_type>;
  static constexpr bool null_is_empty = true;  // Cassandra does not store an empty collection

  static bool accepts(const DataType& type) {
    return (type.id == TypeId::list || type.id == TypeId::set) && cql::accepts<Element>(type.elements[0]);
  }

  static void encode(Writer& out, const Sequence& values) {
    out.int_count(values.size());
    for (const Element& value : values) write_cell(out, value);
  }

  static Sequence decode(std::string_view bytes) {
    Reader in(bytes);
    Sequence values;
    for (auto left = in.count(4); left > 0; --left)
      values.insert(values.end(), read_cell<Element>(in.cell()));
    return values;
  }
};

template <class T>
struct Codec<std::vector<T>> : SequenceCodec<std::vector<T>> {};
template <class T>
struct Codec<std::set<T>> : SequenceCodec<std::set<T>> {};
// For binding only.
template <class T>
struct Codec<std::span<T>> : SequenceCodec<std::span<T>> {};

template <class Key, class Value>
struct Codec<std::map<Key, Value>> {
  static constexpr bool null_is_empty = true;

  static bool accepts(const DataType& type) {
    return type.id == TypeId::map && cql::accepts<Key>(type.elements[0]) &&
           cql::accepts<Value>(type.elements[1]);
  }

  static void encode(Writer& out, const std::map<Key, Value>& entries) {
    out.int_count(entries.size());
    for (const auto& [key, value] : entries) {
      write_cell(out, key);
      write_cell(out, value);
    }
  }

  static std::map<Key, Value> decode(std::string_view bytes) {
    Reader in(bytes);
    std::map<Key, Value> entries;
    for (auto left = in.count(8); left > 0; --left) {
      auto key = read_cell<Key>(in.cell());
      entries.insert_or_assign(std::move(key), read_cell<Value>(in.cell()));
    }
    return entries;
  }
};

// Maps a struct onto a UDT or tuple, field by field in order:
//
//   template <> struct onehop::cql::Codec<Address> : RecordCodec<Address> {};
//
// ALTER TYPE only appends, so the type may have more fields than the struct, and a stored value fewer.
template <class Record>
struct RecordCodec {
  static bool accepts(const DataType& type) {
    const auto& acceptors = Fields<Record>::acceptors;
    if (type.id != TypeId::udt && type.id != TypeId::tuple) return false;
    if (type.elements.size() < acceptors.size()) return false;
    return std::equal(acceptors.begin(), acceptors.end(), type.elements.begin(),
                      [](auto acceptor, const DataType& element) { return acceptor(element); });
  }

  static void encode(Writer& out, const Record& record) {
    std::apply([&](const auto&... field) { (write_cell(out, field), ...); }, fields_of(record));
  }

  static Record decode(std::string_view bytes) {
    Reader in(bytes);
    return Fields<Record>::build([&]<class Field>(std::type_identity<Field>) {
      return read_cell<Field>(in.rest().empty() ? Cell() : in.cell());
    });
  }
};

template <class... T>
struct Codec<std::tuple<T...>> : RecordCodec<std::tuple<T...>> {};

}  // namespace onehop::cql
