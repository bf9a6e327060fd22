#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "onehop/proto_v4/wire.hpp"

namespace onehop::cql {

// A newer server may send codes that are not listed.
enum class ErrorCode : std::int32_t {
  server = 0x0000,
  protocol = 0x000a,
  bad_credentials = 0x0100,
  unavailable = 0x1000,
  overloaded = 0x1001,
  bootstrapping = 0x1002,
  truncate_failure = 0x1003,
  write_timeout = 0x1100,
  read_timeout = 0x1200,
  read_failure = 0x1300,
  function_failure = 0x1400,
  write_failure = 0x1500,
  syntax = 0x2000,
  unauthorized = 0x2100,
  invalid = 0x2200,
  config = 0x2300,
  already_exists = 0x2400,
  unprepared = 0x2500,
};

// Of unavailable, and of read and write timeouts and failures.
struct Shortfall {
  Consistency consistency = Consistency::one;
  std::int32_t required = 0;
  std::int32_t available = 0;  // replicas that were alive, or that answered
  std::int32_t failed = 0;
  bool data_present = false;  // reads
  std::string write_type{};   // writes: SIMPLE, BATCH, BATCH_LOG, CAS and whatever comes later
};

struct FunctionFailure {
  std::string keyspace;
  std::string function;
  std::vector<std::string> argument_types;
};

struct AlreadyExists {
  std::string keyspace;
  std::string table;  // empty if the keyspace is what exists
};

struct Unprepared {
  std::string id;
};

struct ServerError {
  ErrorCode code = ErrorCode::server;
  std::string message{};
  std::variant<std::monostate, Shortfall, FunctionFailure, AlreadyExists, Unprepared> detail{};
};

ServerError read_server_error(Reader& in);

}  // namespace onehop::cql
