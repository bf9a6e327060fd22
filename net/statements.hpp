// Typed statements. Declare each once, call it to bind values, and await what you want of it:
//
//   Query<Song(Uuid)> select{session, "SELECT title, year FROM music.songs WHERE id = ?"};
//   std::optional<Song> song = co_await select(id).first();
//
// A row is a plain struct or a std::tuple. Values are encoded when they are bound, so they need not outlive
// the call; the statement must outlive its requests. It is prepared on first use, when its C++ types are
// checked against its CQL types (cql::TypeMismatch), and again whenever a node has forgotten it.
#pragma once

#include "onehop/net/session.hpp"
#include "onehop/proto_v4/rows.hpp"

namespace onehop::net {

namespace detail {

template <class Row>
cql::Rows<Row> rows_of(Execution& execution) {
  auto* page = execution.result().as<cql::Page>();
  if (page == nullptr) throw Error(Failure::failed, "a SELECT gave no rows");
  return cql::Rows<Row>(std::move(*page));
}

template <class Row, class... Args>
class Typed {
 protected:
  Typed(Session& session, std::string text, Statement::Effect effect)
      : statement_(std::make_unique<Statement>(Statement{&session, std::move(text), effect, &check})) {}

  BoundStatement bind(const Args&... args) const { return {statement_.get(), cql::Values::of(args...)}; }

 private:
  static void check(const cql::Prepared& prepared) {
    cql::check_columns<std::tuple<Args...>>(prepared.markers);
    if constexpr (!std::is_void_v<Row>) cql::check_columns<Row>(prepared.columns);
  }

  std::unique_ptr<Statement> statement_;
};

}  // namespace detail

// Walks a result page by page:  while (auto page = co_await pager.next()) for (Row& row : *page) ...
template <class Row>
class Pager {
 public:
  Pager(BoundStatement bound, std::int32_t page_size, const RequestOptions& options)
      : bound_(std::move(bound)), page_size_(page_size), options_(options) {}

  // Nothing after the last page. A page may be empty and still not be the last.
  Task<std::optional<cql::Rows<Row>>> next() {
    if (finished_) co_return std::nullopt;
    Execution execution({.statements = {&bound_, 1}, .page_size = page_size_, .paging_state = paging_state_},
                        options_, co_await asio::this_coro::cancellation_state);
    co_await execution.run();
    cql::Rows<Row> rows = detail::rows_of<Row>(execution);
    paging_state_ = rows.paging_state();
    finished_ = !paging_state_;
    co_return rows;
  }

 private:
  BoundStatement bound_;
  std::int32_t page_size_;
  RequestOptions options_;
  std::optional<std::string> paging_state_;
  bool finished_ = false;
};

template <class Row>
class BoundQuery {
 public:
  explicit BoundQuery(BoundStatement bound) : bound_(std::move(bound)) {}

  // These two fetch the whole result in one reply, which costs the node least. Use them where a key or a
  // LIMIT bounds it.
  Task<cql::Rows<Row>> rows(const RequestOptions& options = {}) && {
    return fetch<false>(std::move(bound_), options);
  }
  Task<std::optional<Row>> first(const RequestOptions& options = {}) && {
    static_assert(!cql::Fields<Row>::template has<std::string_view>, "a string_view would outlive its page");
    return fetch<true>(std::move(bound_), options);
  }

  Pager<Row> pages(std::int32_t page_size = 5000, const RequestOptions& options = {}) && {
    return {std::move(bound_), page_size, options};
  }

 private:
  template <bool First>
  static Task<std::conditional_t<First, std::optional<Row>, cql::Rows<Row>>> fetch(BoundStatement bound,
                                                                                   RequestOptions options) {
    Execution execution({{&bound, 1}}, options, co_await asio::this_coro::cancellation_state);
    co_await execution.run();
    cql::Rows<Row> rows = detail::rows_of<Row>(execution);
    if constexpr (First) {
      co_return rows.empty() ? std::nullopt : std::optional<Row>(std::move(*rows.begin()));
    } else {
      co_return rows;
    }
  }

  BoundStatement bound_;
};

class BoundWrite : public BoundStatement {
 public:
  Task<> run(const RequestOptions& options = {}) &&;
};

class BoundConditionalWrite : public BoundStatement {
 public:
  // After a timeout the outcome is unknown: read at the serial level to learn it.
  Task<bool> applied(const RequestOptions& options = {}) &&;
};

template <class Signature>
class Query;

template <class Row, class... Args>
class Query<Row(Args...)> : detail::Typed<Row, Args...> {
 public:
  Query(Session& session, std::string text)
      : Query::Typed(session, std::move(text), Statement::Effect::read) {}
  BoundQuery<Row> operator()(const Args&... args) const { return BoundQuery<Row>(this->bind(args...)); }
};

// Whether applying a write twice, with one timestamp, is the same as applying it once. Only then is it
// retried after it may have arrived, or hedged. Counter updates, list appends and uses of now() are not.
enum class Idempotent : bool { no, yes };

template <class... Args>
class Write : detail::Typed<void, Args...> {
 public:
  Write(Session& session, std::string text, Idempotent idempotent = Idempotent::no)
      : Write::Typed(
            session, std::move(text),
            idempotent == Idempotent::yes ? Statement::Effect::idempotent_write : Statement::Effect::write) {}
  BoundWrite operator()(const Args&... args) const { return {this->bind(args...)}; }
};

// A write with IF. Never mix it with plain writes to the same cells: they keep different clocks.
template <class... Args>
class ConditionalWrite : detail::Typed<void, Args...> {
 public:
  ConditionalWrite(Session& session, std::string text)
      : ConditionalWrite::Typed(session, std::move(text), Statement::Effect::conditional_write) {}
  BoundConditionalWrite operator()(const Args&... args) const { return {this->bind(args...)}; }
};

// Writes in one request, with one timestamp, routed by the first.
class Batch {
 public:
  explicit Batch(cql::BatchType type) : type_(type) {}

  void add(BoundWrite write) { statements_.push_back(std::move(write)); }
  void add(BoundConditionalWrite write) { statements_.push_back(std::move(write)); }
  std::size_t size() const { return statements_.size(); }

  // False only if it has conditions, and they did not hold.
  Task<bool> run(const RequestOptions& options = {}) &&;

 private:
  cql::BatchType type_;
  std::vector<BoundStatement> statements_;
};

}  // namespace onehop::net
