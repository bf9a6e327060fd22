#include "onehop/http/connection.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include "onehop/http/guard.hpp"

namespace onehop::http {
namespace {

// Without the query, which may hold what people searched for.
std::string_view path_of(const Request& request) {
  return request.target.substr(0, request.target.find('?'));
}

std::string describe(Workspace& workspace) {
  const Request& request = workspace.reader.request();
  return fmt::format("{} {} (request {})", request.method, path_of(request), workspace.writer.request_id());
}

std::string describe(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& e) {
    return e.what();
  } catch (...) {
    return "an unknown exception";
  }
}

std::optional<Problem> as_problem(const std::exception_ptr& error, const ServerOptions& options) {
  try {
    std::rethrow_exception(error);
  } catch (const Problem& problem) {
    return problem;
  } catch (...) {
    if (!options.translate) return std::nullopt;
  }
  try {
    return options.translate(error);
  } catch (...) {
    return std::nullopt;
  }
}

}  // namespace

Connection::Connection(const Executor& executor, FileDescriptor descriptor, Shared& shared)
    : shared_(shared),
      socket_(executor, std::move(descriptor), shared.options.stall_timeout,
              shared.options.credentials->certificate.get()),
      client_(shared.options.access_log ? socket_.peer_address() : ""),
      surplus_(shared.stats.connections >= shared.options.max_connections) {
  ++shared_.stats.connections;
}

Connection::~Connection() {
  --shared_.stats.connections;
  if (began_) {
    ++shared_.stats.broken;
    record(socket_.broken() ? client_gone : 500);
  }
  shared_.workspaces.give_back(std::move(workspace_));
}

Task<> Connection::run() {
  socket_.set_deadline(shared_.options.header_timeout);
  while (true) {
    while (!workspace_) {
      if (shared_.replies.stopping || socket_.expired()) co_return;
      co_await socket_.readable();
      workspace_ = shared_.workspaces.take(socket_);
      if (!workspace_->reader.try_fill()) co_return;
      advance();
    }
    co_await answer();

    Reader& reader = workspace_->reader;
    if (!workspace_->writer.keep_alive()) break;
    if (!reader.body_done() && !co_await reader.skip_body()) co_return;
    socket_.set_deadline(shared_.options.idle_timeout);
    advance();
    if (std::exchange(shed_, false)) co_await async::sleep_for(shared_.options.shed_pause);
  }

  // Closing with input unread resets the connection, and the client may then lose the reply (RFC 9112, 9.6).
  if (workspace_->reader.input_pending()) {
    socket_.stop_sending();
    co_await workspace_->reader.discard_until_closed();
  }
}

// Keeps the workspace only if it holds some of the next request.
void Connection::advance() {
  if (!workspace_->reader.advance()) shared_.workspaces.give_back(std::move(workspace_));
}

Task<> Connection::answer() {
  Reader& reader = workspace_->reader;
  Writer& writer = workspace_->writer;
  writer.reset();
  workspace_->token_name.clear();
  entry_ = nullptr;
  began_ = Clock::now();

  std::exception_ptr error;
  try {
    if (!reader.parse_head()) co_await reader.read_head();
    if (const std::optional<Problem> refusal = admit()) {
      writer.begin(*refusal);
    } else {
      handling_ = true;
      ++shared_.stats.in_progress;
      Exchange exchange(*workspace_, shared_.bodies);
      co_await entry_->handler(exchange);
      if (!writer.complete()) throw std::logic_error("the handler ended without completing its reply");
    }
  } catch (...) {
    error = std::current_exception();
  }
  if (std::exchange(handling_, false)) --shared_.stats.in_progress;

  if (error) {
    if (socket_.broken()) throw Disconnected();
    if (writer.started()) {
      spdlog::warn("{} failed after its reply had begun: {}", describe(*workspace_), describe(error));
      throw Disconnected();
    }
    writer.reset();
    writer.begin(explain(error));
  }
  if (surplus_) writer.close_afterwards();
  if (!writer.started()) co_await writer.write({});
  ++shared_.stats.replies[writer.status() / 100];
  record(writer.status());
}

// Finds the request's route, and gives the refusal if that is not to run. A client without a token learns
// nothing else about its request.
std::optional<Problem> Connection::admit() {
  const Request& request = workspace_->reader.request();
  Target& target = workspace_->target;
  if (auto problem = guard_against_browsers(request, shared_.options)) return problem;

  target.parse(request.target);
  entry_ = shared_.router.find(request.method, target);

  const std::optional<Tokens>& tokens = shared_.options.credentials->tokens;
  const Grant* grant = nullptr;
  if (tokens && (entry_ == nullptr || entry_->route.role != Role::anyone)) {
    grant = authenticate(*tokens, request);
    if (grant == nullptr) return challenge();
    workspace_->token_name = grant->name;
  }
  if (entry_ == nullptr) return explain_no_route();
  if (grant != nullptr) {
    if (auto problem = authorise(*grant, entry_->route.role, entry_->area, request, target)) return problem;
  }
  if (auto problem = check_query(entry_->route, target.query())) return problem;
  return entry_->area == Area::server ? std::nullopt : shed();
}

Problem Connection::challenge() {
  const bool tried = workspace_->reader.request().header("Authorization").has_value();
  workspace_->writer.add_header("WWW-Authenticate", tried ? R"(Bearer realm="onehop", error="invalid_token")"
                                                          : R"(Bearer realm="onehop")");
  return tried
             ? Problem(401, "bad-token", "the Authorization header holds no bearer token that is known here")
             : Problem(401, "no-token", "send a token, as in 'Authorization: Bearer TOKEN'");
}

Problem Connection::explain_no_route() {
  const Target& target = workspace_->target;
  const std::string allowed = shared_.router.allowed_methods(target);
  if (allowed.empty())
    return {404, "unknown-path", fmt::format("no route matches {}", target.encoded_path())};
  workspace_->writer.add_header("Allow", allowed);
  return {405, "method-not-allowed",
          fmt::format("{} is not allowed here; use {}", workspace_->reader.request().method, allowed)};
}

std::optional<Problem> Connection::shed() {
  if (!surplus_ && shared_.stats.in_progress < shared_.options.max_requests) return std::nullopt;
  shed_ = true;
  ++shared_.stats.shed;
  return surplus_ ? Problem(503, "too-many-connections", "the server has too many connections")
                  : Problem(503, "overloaded", "the server has too many requests in progress");
}

void Connection::record(int status) {
  const Duration duration = Clock::now() - *std::exchange(began_, std::nullopt);
  std::vector<RouteStats>& routes = shared_.stats.routes;
  RouteStats& route = entry_ != nullptr ? routes[entry_ - shared_.router.entries().data()] : routes.back();
  ++route.statuses[status];
  route.latency.record(duration);

  if (!shared_.options.access_log) return;
  const Request& request = workspace_->reader.request();
  Writer& writer = workspace_->writer;
  shared_.options.access_log({writer.request_id(), client_, workspace_->token_name, request.method,
                              path_of(request), route.pattern, status, writer.body_written(), duration});
}

Problem Connection::explain(const std::exception_ptr& error) const {
  if (auto problem = as_problem(error, shared_.options)) return *std::move(problem);
  spdlog::error("{} failed: {}", describe(*workspace_), describe(error));
  return {500, "internal-error", "the request failed; the server's log has the cause"};
}

void Connection::on_poll(short events) {
  // Once a reply has begun, a client that has gone answers it with a reset.
  const bool given_up = (events & POLLRDHUP) != 0 && !workspace_->writer.started() &&
                        socket_.quiet_for() > shared_.options.half_close_grace;
  if (given_up || (events & (POLLERR | POLLHUP)) != 0) abort();
}

void Connection::abort() {
  socket_.abort();
  cancellation_.emit(asio::cancellation_type::terminal);
}

}  // namespace onehop::http
