#include "onehop/http/router.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "onehop/http/target.hpp"

namespace onehop::http {
namespace {

bool is_parameter(std::string_view segment) {
  return segment.starts_with('{') && segment.ends_with('}');
}

bool matches_path(const Router::Entry& entry, const Target& target) {
  return std::ranges::equal(entry.segments, target.segments(),
                            [](std::string_view wanted, const Field& given) {
                              return is_parameter(wanted) ? !given.value.empty() : wanted == given.value;
                            });
}

bool serves(const Route& route, std::string_view method) {
  return route.method == (method == "HEAD" ? "GET" : method);
}

bool takes(const Route& route, std::string_view parameter) {
  return std::ranges::any_of(route.query, [parameter](std::string_view name) {
    if (!name.ends_with('*')) return name == parameter;
    return parameter.size() >= name.size() && parameter.starts_with(name.substr(0, name.size() - 1));
  });
}

void name_parameters(const Router::Entry& entry, Target& target) {
  for (std::size_t i = 0; i < entry.segments.size(); ++i) {
    const std::string_view segment = entry.segments[i];
    if (is_parameter(segment)) target.segments()[i].name = segment.substr(1, segment.size() - 2);
  }
}

}  // namespace

void Router::add(Area area, Route route, Handler handler) {
  if (!route.pattern.starts_with('/')) throw std::invalid_argument("a route's pattern must start with '/'");
  // A pattern is split just as the paths that it must match are.
  Target pattern;
  pattern.parse(route.pattern);
  std::vector<std::string> segments;
  for (const Field& segment : pattern.segments()) segments.emplace_back(segment.value);
  entries_.push_back({area, std::move(route), std::move(handler), std::move(segments)});
}

const Router::Entry* Router::find(std::string_view method, Target& target) const {
  for (const Entry& entry : entries_) {
    if (!matches_path(entry, target) || !serves(entry.route, method)) continue;
    name_parameters(entry, target);
    return &entry;
  }
  return nullptr;
}

std::string Router::allowed_methods(const Target& target) const {
  std::set<std::string_view> methods;
  for (const Entry& entry : entries_) {
    if (matches_path(entry, target)) methods.insert(entry.route.method);
  }
  if (methods.contains("GET")) methods.insert("HEAD");
  return fmt::to_string(fmt::join(methods, ", "));
}

std::optional<Problem> check_query(const Route& route, std::span<const Field> query) {
  for (const auto& [name, value] : query) {
    if (!takes(route, name)) {
      const std::string known = route.query.empty() ? "none" : fmt::to_string(fmt::join(route.query, ", "));
      return Problem(400, "unknown-parameter",
                     fmt::format("unknown query parameter '{}'; this request takes {}", name, known));
    }
    if (std::ranges::count(query, name, &Field::name) > 1) {
      return Problem(400, "repeated-parameter", fmt::format("query parameter '{}' is given twice", name));
    }
  }
  return std::nullopt;
}

}  // namespace onehop::http
