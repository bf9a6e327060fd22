#include "onehop/http/routes/json.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parser.hpp>
#include <fmt/format.h>

#include "onehop/base/utf8.hpp"

namespace onehop::http {

namespace json = boost::json;

Task<json::value> read_json(Exchange& exchange, std::size_t limit) {
  const std::string body = co_await exchange.read_all(limit);
  json::parser parser;
  parser.reset(json::make_shared_resource<json::monotonic_resource>());
  json::error_code error;
  const std::size_t parsed = parser.write(without_bom(body), error);
  if (error) {
    throw Problem(400, "bad-json",
                  fmt::format("the body is not JSON: {} at byte {}", error.message(), parsed));
  }
  co_return parser.release();
}

void JsonField::allow_only(std::initializer_list<std::string_view> names) const {
  for (const auto& member : object()) {
    const std::string_view name = member.key();
    if (std::ranges::find(names, name) == names.end())
      refuse(fmt::format("has the unknown field '{:.64}'; it takes {}", name, fmt::join(names, ", ")));
  }
}

JsonField JsonField::operator[](std::string_view name) const {
  if (const auto field = find(name)) return *field;
  refuse(fmt::format("lacks the field '{}'", name));
}

std::optional<JsonField> JsonField::find(std::string_view name) const {
  const auto member = object().find(name);
  if (member == object().end()) return std::nullopt;
  return JsonField(member->value(), *this, member->key(), 0);
}

std::vector<JsonField> JsonField::items(std::size_t most) const {
  if (!value_.is_array()) refuse("must be an array");
  if (value_.get_array().size() > most) refuse(fmt::format("has more than {} items", most));
  std::vector<JsonField> fields;
  for (const json::value& item : value_.get_array()) fields.push_back({item, *this, {}, fields.size()});
  return fields;
}

std::string_view JsonField::text() const {
  if (!value_.is_string()) refuse("must be a string");
  return value_.get_string();
}

void JsonField::refuse(std::string_view fault) const {
  throw Problem(400, "bad-field", fmt::format("{} {}", parent_ == nullptr ? "the body" : place(), fault));
}

const json::object& JsonField::object() const {
  if (!value_.is_object()) refuse("must be an object");
  return value_.get_object();
}

std::string JsonField::place() const {
  if (parent_ == nullptr) return {};
  const std::string outer = parent_->place();
  if (parent_->value_.is_array()) return fmt::format("{}[{}]", outer, index_);
  return fmt::format("{}{}{}", outer, outer.empty() ? "" : ".", name_);
}

}  // namespace onehop::http
