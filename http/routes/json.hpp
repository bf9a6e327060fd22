// JSON request bodies. Every fault is a 400 that names the place, such as "ops[3].key".
#pragma once

#include <initializer_list>

#include <boost/json/value.hpp>

#include "onehop/http/exchange.hpp"

namespace onehop::http {

Task<boost::json::value> read_json(Exchange& exchange, std::size_t limit);

// A value within a body, which must outlive it, and so must the JsonField that it came from.
class JsonField {
 public:
  explicit JsonField(const boost::json::value& body) : value_(body) {}

  // For an object.
  void allow_only(std::initializer_list<std::string_view> names) const;
  JsonField operator[](std::string_view name) const;
  std::optional<JsonField> find(std::string_view name) const;

  // For an array.
  std::vector<JsonField> items(std::size_t most) const;

  std::string_view text() const;
  const boost::json::value& value() const { return value_; }

  // Such as refuse("must not be empty").
  [[noreturn]] void refuse(std::string_view fault) const;

 private:
  JsonField(const boost::json::value& value, const JsonField& parent, std::string_view name,
            std::size_t index)
      : value_(value), parent_(&parent), name_(name), index_(index) {}

  const boost::json::object& object() const;
  std::string place() const;

  const boost::json::value& value_;
  const JsonField* parent_ = nullptr;
  std::string_view name_;
  std::size_t index_ = 0;
};

}  // namespace onehop::http
