#include "onehop/proto_v4/server_error.hpp"

namespace onehop::cql {
namespace {

Shortfall read_shortfall(Reader& in, ErrorCode code) {
  Shortfall shortfall{in.number<Consistency>()};
  if (code == ErrorCode::unavailable) {
    shortfall.required = in.number<std::int32_t>();
    shortfall.available = in.number<std::int32_t>();
    return shortfall;
  }

  shortfall.available = in.number<std::int32_t>();
  shortfall.required = in.number<std::int32_t>();
  if (code == ErrorCode::read_failure || code == ErrorCode::write_failure) {
    shortfall.failed = in.number<std::int32_t>();
  }
  if (code == ErrorCode::read_timeout || code == ErrorCode::read_failure) {
    shortfall.data_present = in.number<std::uint8_t>() != 0;
  } else {
    shortfall.write_type = in.string();
  }
  return shortfall;
}

}  // namespace

ServerError read_server_error(Reader& in) {
  ServerError error{in.number<ErrorCode>(), std::string(in.string())};
  switch (error.code) {
    case ErrorCode::unavailable:
    case ErrorCode::read_timeout:
    case ErrorCode::read_failure:
    case ErrorCode::write_timeout:
    case ErrorCode::write_failure: error.detail = read_shortfall(in, error.code); break;
    case ErrorCode::function_failure:
      error.detail = FunctionFailure{std::string(in.string()), std::string(in.string()), in.string_list()};
      break;
    case ErrorCode::already_exists:
      error.detail = AlreadyExists{std::string(in.string()), std::string(in.string())};
      break;
    case ErrorCode::unprepared: error.detail = Unprepared{std::string(in.string())}; break;
    default: break;
  }
  return error;
}

}  // namespace onehop::cql
