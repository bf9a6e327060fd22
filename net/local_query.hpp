#pragma once

#include "onehop/net/connection.hpp"
#include "onehop/proto_v4/rows.hpp"

namespace onehop::net {

// Reads a system table over one connection, bypassing routing, retries and the statement log.
template <class Row>
Task<std::vector<Row>> local_query(Connection& connection, std::string_view text, Duration timeout,
                                   cql::Values values = {}) {
  cql::Response response = co_await connection.request({cql::Query{text, {.values = &values}}}, timeout);
  auto* page = response.as<cql::Page>();
  if (page == nullptr) throw Error(Failure::failed, "a SELECT gave no rows");
  std::vector<Row> rows;
  for (Row& row : cql::Rows<Row>(std::move(*page))) rows.push_back(std::move(row));
  co_return rows;
}

}  // namespace onehop::net
