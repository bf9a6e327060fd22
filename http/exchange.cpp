#include "onehop/http/exchange.hpp"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "onehop/http/workspace.hpp"

namespace onehop::http {
namespace {

constexpr std::size_t first_size = 16 * 1024;  // of the buffer for a whole body

Problem too_large(std::size_t limit) {
  return {413, "body-too-large", fmt::format("the request's body is longer than {} bytes", limit)};
}

}  // namespace

std::string_view Exchange::method() const {
  return workspace_.reader.request().method;
}

std::optional<std::string_view> Exchange::header(std::string_view name) const {
  return workspace_.reader.request().header(name);
}

std::string_view Exchange::path(std::string_view name) const {
  if (const auto value = value_of(workspace_.target.segments(), name)) return *value;
  throw std::logic_error(fmt::format("the route has no parameter '{}'", name));
}

std::optional<std::string_view> Exchange::query(std::string_view name) const {
  return value_of(query(), name);
}

std::span<const Field> Exchange::query() const {
  return workspace_.target.query();
}

std::optional<std::uint64_t> Exchange::content_length() const {
  return workspace_.reader.request().content_length;
}

Task<std::size_t> Exchange::read_some(std::span<char> space) {
  return workspace_.reader.read_body(space);
}

Task<std::string> Exchange::read_all(std::size_t limit) {
  const std::uint64_t expected = content_length().value_or(limit);
  if (expected > limit) throw too_large(limit);

  // Memory follows the bytes that arrive, not those that are promised.
  std::string body;
  std::size_t size = 0;
  while (size < expected && !workspace_.reader.body_done()) {
    if (size == body.size()) {
      const std::size_t larger = std::min<std::uint64_t>(std::max(first_size, size * 2), expected);
      reserve(larger - size);
      body.resize(larger);
    }
    const std::size_t received = co_await read_some(std::span(body).subspan(size));
    size += received;
  }
  if (char extra = 0; !workspace_.reader.body_done() && co_await read_some({&extra, 1}) > 0)
    throw too_large(limit);
  body.resize(size);
  co_return body;
}

// One body alone is always taken, and so are small ones, which the limit on requests bounds.
void Exchange::reserve(std::size_t bytes) {
  reserved_ += bytes;
  budget_.used += bytes;
  if (budget_.used > std::max(budget_.limit, reserved_) && reserved_ > first_size)
    throw Problem(503, "overloaded", "too many large bodies are being handled at once");
}

void Exchange::add_header(std::string_view name, std::string_view value) {
  workspace_.writer.add_header(name, value);
}

Task<> Exchange::reply(int status) {
  return reply(status, {}, Bytes());
}

Task<> Exchange::reply(int status, std::string_view content_type, Bytes body) {
  begin(status, content_type, body.size());
  return write(std::move(body));
}

Task<> Exchange::reply(int status, std::string_view content_type, std::string body) {
  return reply(status, content_type, Bytes(std::move(body)));
}

Task<> Exchange::reply_json(int status, const boost::json::value& body) {
  return reply(status, "application/json", boost::json::serialize(body) + '\n');
}

void Exchange::begin(int status, std::string_view content_type, std::uint64_t length) {
  workspace_.writer.begin(status, content_type, length);
}

void Exchange::begin(const Problem& problem) {
  workspace_.writer.begin(problem);
}

Task<> Exchange::write(Bytes piece) {
  return workspace_.writer.write(std::move(piece));
}

}  // namespace onehop::http
