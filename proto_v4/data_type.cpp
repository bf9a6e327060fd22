#include "onehop/proto_v4/data_type.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace onehop::cql {
namespace {

// Far above any real schema, and far below what would overflow the stack.
constexpr int max_nesting = 64;

std::string_view keyword(TypeId id) {
  switch (id) {
    case TypeId::custom: return "custom";
    case TypeId::ascii: return "ascii";
    case TypeId::bigint: return "bigint";
    case TypeId::blob: return "blob";
    case TypeId::boolean: return "boolean";
    case TypeId::counter: return "counter";
    case TypeId::decimal: return "decimal";
    case TypeId::float64: return "double";
    case TypeId::float32: return "float";
    case TypeId::int32: return "int";
    case TypeId::timestamp: return "timestamp";
    case TypeId::uuid: return "uuid";
    case TypeId::text: return "text";
    case TypeId::varint: return "varint";
    case TypeId::timeuuid: return "timeuuid";
    case TypeId::inet: return "inet";
    case TypeId::date: return "date";
    case TypeId::time: return "time";
    case TypeId::smallint: return "smallint";
    case TypeId::tinyint: return "tinyint";
    case TypeId::list: return "list";
    case TypeId::map: return "map";
    case TypeId::set: return "set";
    case TypeId::udt: return "udt";
    case TypeId::tuple: return "tuple";
  }
  return {};
}

DataType read_nested(Reader& in, int depth) {
  if (depth > max_nesting) throw Malformed("a type is nested too deeply");
  DataType type{in.number<TypeId>()};
  const auto read_elements = [&](int count) {
    for (; count > 0; --count) {
      if (type.id == TypeId::udt) type.field_names.emplace_back(in.string());
      type.elements.push_back(read_nested(in, depth + 1));
    }
  };

  switch (type.id) {
    case TypeId::custom: type.name = in.string(); break;
    case TypeId::list:
    case TypeId::set: read_elements(1); break;
    case TypeId::map: read_elements(2); break;
    case TypeId::udt:
      type.name = in.string();
      type.name.append(".").append(in.string());
      [[fallthrough]];
    case TypeId::tuple: read_elements(in.number<std::uint16_t>()); break;
    default:
      if (keyword(type.id).empty())
        throw Malformed(fmt::format("unknown type {:#x}", fmt::underlying(type.id)));
  }
  return type;
}

}  // namespace

bool DataType::contains(TypeId wanted) const {
  return id == wanted || std::ranges::any_of(elements, [&](const DataType& e) { return e.contains(wanted); });
}

DataType read_data_type(Reader& in) {
  return read_nested(in, 0);
}

std::string to_string(const DataType& type) {
  if (!type.name.empty()) return type.name;
  if (type.elements.empty()) return std::string(keyword(type.id));
  std::vector<std::string> elements;
  elements.reserve(type.elements.size());
  for (const DataType& element : type.elements) elements.push_back(to_string(element));
  return fmt::format("{}<{}>", keyword(type.id), fmt::join(elements, ", "));
}

}  // namespace onehop::cql
