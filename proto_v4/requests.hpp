// The messages that a client sends. They are views: encode one while what it points to is alive.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "onehop/proto_v4/codec.hpp"
#include "onehop/proto_v4/frame.hpp"

namespace onehop::cql {

// Bound values, encoded once however often the request is sent.
class Values {
 public:
  template <class... T>
  static Values of(const T&... value) {
    Values values;
    values.bytes_.reserve(usual_size);
    (values.add(value), ...);
    return values;
  }

  template <class T>
  void add(const T& value) {
    const std::size_t start = bytes_.size();
    try {
      Writer out(bytes_);
      write_bound(out, value);
    } catch (...) {
      bytes_.resize(start);
      throw;
    }
    ++count_;
  }

  std::size_t size() const { return count_; }
  std::string_view bytes() const { return bytes_; }

  // Nothing for null and for unset.
  Cell operator[](std::size_t index) const;

 private:
  static constexpr std::size_t usual_size = 191;

  std::string bytes_;
  std::size_t count_ = 0;
};

// What QUERY, EXECUTE and BATCH have in common.
struct Levels {
  Consistency consistency = Consistency::one;
  std::optional<Consistency> serial{};
  std::optional<std::int64_t> timestamp{};  // microseconds since the epoch
};

struct Parameters {
  Levels levels{};
  const Values* values = nullptr;
  std::span<const std::string> value_names{};  // one per value, or none for positional markers
  bool skip_metadata = false;
  std::optional<std::int32_t> page_size{};
  Cell paging_state{};
};

struct Startup {
  std::map<std::string, std::string> options;
};
struct Options {};
struct AuthResponse {
  Cell token;
};
struct Register {
  std::vector<std::string> events;
};
struct Query {
  std::string_view text;
  Parameters parameters{};
};
struct Prepare {
  std::string_view text;
};
struct Execute {
  std::string_view id;
  Parameters parameters{};
};

enum class BatchType : std::uint8_t { logged, unlogged, counter };

struct Batch {
  struct Entry {
    bool prepared = true;
    std::string_view id_or_text;
    const Values* values = nullptr;
  };
  BatchType type = BatchType::logged;
  std::vector<Entry> entries{};
  Levels levels{};
};

using CustomPayload = std::map<std::string, std::optional<std::string>>;

struct Request {
  std::variant<Startup, Options, AuthResponse, Register, Query, Prepare, Execute, Batch> message;
  bool tracing = false;
  const CustomPayload* custom_payload = nullptr;
};

// Appends one frame. If that throws TooLarge, `out` is as it was.
void append_frame(std::string& out, StreamId stream, const Request& request, bool lz4 = false);

// The AuthResponse token of PasswordAuthenticator.
std::string password_token(std::string_view user, std::string_view password);

}  // namespace onehop::cql
