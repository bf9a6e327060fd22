#include "onehop/net/work.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace onehop::net {

void Statement::adopt(cql::Prepared result) {
  try {
    check_types(result);
  } catch (const cql::TypeMismatch& error) {
    // A table that was dropped and created anew keeps its statements' ids. Let every result show its types.
    skip_metadata = false;
    throw cql::TypeMismatch(fmt::format("{}, in: {}", error.what(), text));
  }
  // ALTER can change the columns behind a * and the fields of a UDT, and protocol v4 would not tell us.
  const auto has_udt = [](const cql::Column& column) { return column.type.contains(cql::TypeId::udt); };
  skip_metadata = effect == Effect::read && text.find('*') == std::string::npos &&
                  std::ranges::none_of(result.columns, has_udt);
  prepared = std::move(result);
}

bool Work::is_idempotent() const {
  return std::ranges::all_of(statements, &Statement::idempotent, &BoundStatement::statement);
}

bool Work::is_conditional() const {
  return std::ranges::any_of(statements, [](const BoundStatement& bound) {
    return bound.statement->effect == Statement::Effect::conditional_write;
  });
}

cql::Request Work::to_request(const cql::Levels& levels) const {
  if (batch) {
    cql::Batch message{*batch, {}, levels};
    message.entries.reserve(statements.size());
    for (const auto& [statement, values] : statements)
      message.entries.push_back({true, statement->prepared->id, &values});
    return {std::move(message)};
  }

  const auto& [statement, values] = statements.front();
  const cql::Parameters parameters{.levels = levels,
                                   .values = &values,
                                   .skip_metadata = statement->skip_metadata,
                                   .page_size = page_size,
                                   .paging_state = paging_state};
  if (!statement->prepared) return {cql::Query{statement->text, parameters}};
  return {cql::Execute{statement->prepared->id, parameters}};
}

}  // namespace onehop::net
