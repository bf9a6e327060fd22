#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onehop/proto_v4/wire.hpp"

namespace onehop::cql {

enum class TypeId : std::uint16_t {
  custom = 0x00,
  ascii,
  bigint,
  blob,
  boolean,
  counter,
  decimal,
  float64,
  float32,
  int32,
  timestamp = 0x0b,
  uuid,
  text,
  varint,
  timeuuid,
  inet,
  date,
  time,
  smallint,
  tinyint,
  list = 0x20,
  map,
  set,
  udt = 0x30,
  tuple,
};

struct DataType {
  TypeId id = TypeId::blob;
  std::vector<DataType> elements{};        // of a collection or tuple; the fields of a UDT
  std::string name{};                      // a custom type's Java class; a UDT's keyspace.name
  std::vector<std::string> field_names{};  // of a UDT

  bool contains(TypeId wanted) const;
  bool operator==(const DataType&) const = default;
};

DataType read_data_type(Reader& in);

// As CQL spells it: map<text, int>.
std::string to_string(const DataType& type);

}  // namespace onehop::cql
