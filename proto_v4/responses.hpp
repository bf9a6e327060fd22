// The messages that a server sends.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "onehop/proto_v4/data_type.hpp"
#include "onehop/proto_v4/frame.hpp"
#include "onehop/proto_v4/requests.hpp"
#include "onehop/proto_v4/scalars.hpp"
#include "onehop/proto_v4/server_error.hpp"

namespace onehop::cql {

struct Ready {};
struct Authenticate {
  std::string authenticator;
};
struct AuthChallenge {
  std::optional<std::string> token;
};
struct AuthSuccess {
  std::optional<std::string> token;
};
struct Supported {
  std::map<std::string, std::vector<std::string>> options;
};

struct Column {
  std::string keyspace;
  std::string table;
  std::string name;
  DataType type;
};

struct Void {};

// One page. Its cells are known to be well formed, and are decoded as they are visited (see rows.hpp).
struct Page {
  std::size_t column_count = 0;
  std::size_t row_count = 0;
  std::vector<Column> columns{};  // empty if the request skipped the metadata
  // Only its absence ends a result: a page with no rows may have a successor.
  std::optional<std::string> paging_state{};
  Bytes cells{};
};

struct SetKeyspace {
  std::string keyspace;
};

struct Prepared {
  std::string id;
  std::vector<Column> markers;
  std::vector<std::uint16_t> key_markers;  // in partition key order; empty if the statement cannot be routed
  std::vector<Column> columns;
};

// Both a result and an event.
struct SchemaChange {
  std::string change;  // CREATED, UPDATED, DROPPED
  std::string target;  // KEYSPACE, TABLE, TYPE, FUNCTION, AGGREGATE
  std::string keyspace;
  std::string name{};
  std::vector<std::string> argument_types{};
};

// A TOPOLOGY_CHANGE or STATUS_CHANGE event.
struct NodeChange {
  std::string change;  // NEW_NODE, REMOVED_NODE, MOVED_NODE, UP, DOWN
  Inet address;
  std::int32_t port = 0;
};

struct Response {
  std::variant<Void, Page, ServerError, Ready, Authenticate, AuthChallenge, AuthSuccess, Supported,
               SetKeyspace, Prepared, SchemaChange, NodeChange>
      message{};
  std::optional<Uuid> trace_id{};
  std::vector<std::string> warnings{};
  std::vector<std::pair<std::string, std::optional<std::string>>> custom_payload{};

  template <class Message>
  Message* as() {
    return std::get_if<Message>(&message);
  }
};

// Throws Malformed. Bytes after a known body are ignored, as the specification asks.
Response parse_response(Frame frame);

}  // namespace onehop::cql
