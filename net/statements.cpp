#include "onehop/net/statements.hpp"

namespace onehop::net {
namespace {

bool was_applied(cql::Response& response) {
  const auto* page = response.as<cql::Page>();
  if (page == nullptr || page->row_count == 0 || page->column_count == 0) {
    throw Error(Failure::rejected, "a conditional write has no condition");
  }
  return cql::read_cell<bool>(cql::Reader(page->cells).cell());
}

template <class Result>
Task<Result> write(BoundStatement bound, RequestOptions options) {
  Execution execution({{&bound, 1}}, options, co_await asio::this_coro::cancellation_state);
  co_await execution.run();
  [[maybe_unused]] cql::Response& response = execution.result();
  if constexpr (!std::is_void_v<Result>) co_return was_applied(response);
}

Task<bool> write_batch(cql::BatchType type, std::vector<BoundStatement> statements, RequestOptions options) {
  if (statements.empty()) co_return true;
  const Work work{statements, type};
  Execution execution(work, options, co_await asio::this_coro::cancellation_state);
  co_await execution.run();
  cql::Response& response = execution.result();
  co_return !work.is_conditional() || was_applied(response);
}

}  // namespace

Task<> BoundWrite::run(const RequestOptions& options) && {
  return write<void>(std::move(*this), options);
}

Task<bool> BoundConditionalWrite::applied(const RequestOptions& options) && {
  return write<bool>(std::move(*this), options);
}

Task<bool> Batch::run(const RequestOptions& options) && {
  return write_batch(type_, std::move(statements_), options);
}

}  // namespace onehop::net
