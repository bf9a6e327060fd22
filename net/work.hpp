// A request as the session sees it, once the C++ types have done their job.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "onehop/proto_v4/responses.hpp"

namespace onehop::net {

class Session;

// A statement's text and, after its first use, what Cassandra made of it.
struct Statement {
  enum class Effect { read, idempotent_write, write, conditional_write, schema_change };
  // Throws cql::TypeMismatch if the statement does not fit the C++ types that it is used with.
  using TypeCheck = void (*)(const cql::Prepared&);

  Session* session;
  std::string text;
  Effect effect;
  TypeCheck check_types = nullptr;
  std::optional<cql::Prepared> prepared{};
  bool skip_metadata = false;

  bool idempotent() const { return effect == Effect::read || effect == Effect::idempotent_write; }
  bool needs_preparing() const { return !prepared && effect != Effect::schema_change; }
  void adopt(cql::Prepared result);
};

struct BoundStatement {
  Statement* statement;
  cql::Values values;
};

struct Work {
  std::span<const BoundStatement> statements;  // one, unless it is a batch
  std::optional<cql::BatchType> batch{};
  std::optional<std::int32_t> page_size{};
  cql::Cell paging_state{};

  const Statement& first() const { return *statements.front().statement; }
  bool is_read() const { return first().effect == Statement::Effect::read; }
  bool is_idempotent() const;
  bool is_conditional() const;
  cql::Request to_request(const cql::Levels& levels) const;
};

}  // namespace onehop::net
