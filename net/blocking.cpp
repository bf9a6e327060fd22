#include "onehop/net/blocking.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_future.hpp>

#include "onehop/net/connection.hpp"

namespace onehop::net {
namespace {

constexpr Duration query_timeout = std::chrono::seconds(30);

Task<cql::Response> query(const Address& address, const ConnectionOptions& options, std::string_view text) {
  const OwnedConnection connection(co_await Connection::open(address, options, address.host));
  co_return co_await connection->request({cql::Query{text}}, query_timeout);
}

}  // namespace

std::vector<std::string> query_once(const Address& address, const ConnectionOptions& options,
                                    std::string_view cql) {
  asio::io_context io;
  auto reply = asio::co_spawn(io.get_executor(), query(address, options, cql), asio::use_future);
  io.run();

  std::vector<std::string> first_column;
  cql::Response response = reply.get();
  if (const auto* page = response.as<cql::Page>()) {
    cql::Reader in(page->cells);
    for (std::size_t i = 0; i < page->row_count * page->column_count; ++i) {
      const cql::Cell cell = in.cell();
      if (i % page->column_count == 0) first_column.emplace_back(cell.value_or(""));
    }
  }
  return first_column;
}

}  // namespace onehop::net
