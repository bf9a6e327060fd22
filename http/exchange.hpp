#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "onehop/async/task.hpp"
#include "onehop/base/bytes.hpp"
#include "onehop/http/problem.hpp"
#include "onehop/http/request.hpp"

namespace onehop::http {

struct Workspace;

// The memory that one thread's requests hold for bodies that are read whole.
struct BodyBudget {
  std::uint64_t limit;
  std::uint64_t used = 0;
};

// One request and its reply. It, and every view that it gives, lasts until the handler ends.
class Exchange {
 public:
  Exchange(Workspace& workspace, BodyBudget& budget) : workspace_(workspace), budget_(budget) {}
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { budget_.used -= reserved_; }

  // "HEAD" where a GET route serves one. The handler need not care: the body of its reply is dropped.
  std::string_view method() const;
  std::optional<std::string_view> header(std::string_view name) const;

  // What stood for "{name}" in the route's pattern, decoded.
  std::string_view path(std::string_view name) const;

  // Query parameters, decoded; '+' is a space.
  std::optional<std::string_view> query(std::string_view name) const;
  std::span<const Field> query() const;

  // Nothing if the body is chunked; 0 if the request has no body.
  std::optional<std::uint64_t> content_length() const;

  // Fills the start of `space`, which must not be empty, and gives 0 at the end of the body. Throws a Problem
  // if the body is cut short, is malformed or stalls. The first read sends "100 Continue" if the client waits
  // for it, so refuse a request before reading.
  Task<std::size_t> read_some(std::span<char> space);

  // Throws a 413 Problem if the body is longer than `limit`, and a 503 if it does not fit the budget.
  Task<std::string> read_all(std::size_t limit);

  // Throws std::invalid_argument on a control character. An exception that escapes the handler drops the
  // headers added so far.
  void add_header(std::string_view name, std::string_view value);

  Task<> reply(int status);
  Task<> reply(int status, std::string_view content_type, Bytes body);
  Task<> reply(int status, std::string_view content_type, std::string body);
  Task<> reply_json(int status, const boost::json::value& body);

  // Prepares a reply that goes out with the first write(), or else when the handler ends. An exception before
  // then still becomes a problem reply; a later one breaks the connection.
  void begin(int status, std::string_view content_type, std::uint64_t length);
  void begin(const Problem& problem);

  // Sends the next piece of the body. Waits while the client is slow; throws if it has gone or stalls.
  Task<> write(Bytes piece);

 private:
  void reserve(std::size_t bytes);

  Workspace& workspace_;
  BodyBudget& budget_;
  std::uint64_t reserved_ = 0;
};

}  // namespace onehop::http
