#include "onehop/store/error.hpp"

#include <spdlog/spdlog.h>

#include "onehop/net/statement_log.hpp"

namespace onehop::store {

std::optional<Error> explain(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    return error;
  } catch (const net::Error& error) {
    switch (error.kind()) {
      case net::Failure::unavailable:
      case net::Failure::misconfigured:
        return Error(Failure::unavailable,
                     error.code() ? "too few of Cassandra's replicas are up" : "Cassandra cannot be reached");
      case net::Failure::overloaded: return Error(Failure::overloaded, "Cassandra is overloaded");
      case net::Failure::timeout: return Error(Failure::timeout, "Cassandra did not answer in time");
      case net::Failure::failed:
        spdlog::warn("a request failed in Cassandra: {}", net::without_values(error.what()));
        return Error(Failure::unavailable, "a Cassandra node failed the request");
      case net::Failure::rejected: break;
    }
    spdlog::error("Cassandra refused a statement: {}", net::without_values(error.what()));
    return Error(Failure::database_error, "Cassandra refused the request; the server's log says why");
  } catch (...) {
    return std::nullopt;
  }
}

}  // namespace onehop::store
