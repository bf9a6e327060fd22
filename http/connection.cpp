#include "onehop/http/connection.hpp"

#include <poll.h>
#include <spdlog/spdlog.h>

#include "onehop/http/guard.hpp"

namespace onehop::http {
namespace {

// Without the query, which may hold what people searched for.
std::string describe(const Request& request) {
  return fmt::format("{} {}", request.method, request.target.substr(0, request.target.find('?')));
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
      socket_(executor, std::move(descriptor), shared.options.stall_timeout),
      surplus_(shared.stats.connections >= shared.options.max_connections) {
  ++shared_.stats.connections;
}

Connection::~Connection() {
  --shared_.stats.connections;
  if (answering_) ++shared_.stats.broken;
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
  answering_ = true;

  std::exception_ptr error;
  try {
    if (!reader.parse_head()) co_await reader.read_head();
    if (const Router::Entry* entry = admit()) {
      handling_ = true;
      ++shared_.stats.in_progress;
      Exchange exchange(*workspace_);
      co_await entry->handler(exchange);
      if (!writer.complete()) throw std::logic_error("the handler ended without completing its reply");
    }
  } catch (...) {
    error = std::current_exception();
  }
  if (std::exchange(handling_, false)) --shared_.stats.in_progress;

  if (error) {
    if (socket_.broken()) throw Disconnected();
    if (writer.started()) {
      spdlog::warn("{} failed after its reply had begun: {}", describe(reader.request()), describe(error));
      throw Disconnected();
    }
    writer.reset();
    writer.begin(explain(error));
  }
  if (surplus_) writer.close_afterwards();
  if (!writer.started()) co_await writer.write({});
  ++shared_.stats.replies[writer.status() / 100];
  answering_ = false;
}

// Gives the route to run, or else begins the refusal.
const Router::Entry* Connection::admit() {
  const Request& request = workspace_->reader.request();
  Target& target = workspace_->target;
  Writer& writer = workspace_->writer;
  const auto refuse = [&writer](const Problem& problem) {
    writer.begin(problem);
    return nullptr;
  };

  if (const auto problem = guard_against_browsers(request, shared_.options.allowed_hosts))
    return refuse(*problem);

  target.parse(request.target);
  const auto found = shared_.router.find(request.method, target);
  if (const auto* problem = std::get_if<Problem>(&found)) {
    if (problem->status() == 405) writer.add_header("Allow", shared_.router.allowed_methods(target));
    return refuse(*problem);
  }

  const auto* entry = std::get<const Router::Entry*>(found);
  if (entry->route.always_admitted) return entry;
  if (!surplus_ && shared_.stats.in_progress < shared_.options.max_requests) return entry;
  shed_ = true;
  ++shared_.stats.shed;
  return refuse(surplus_ ? Problem(503, "too-many-connections", "the server has too many connections")
                         : Problem(503, "overloaded", "the server has too many requests in progress"));
}

Problem Connection::explain(const std::exception_ptr& error) const {
  if (auto problem = as_problem(error, shared_.options)) return *std::move(problem);
  spdlog::error("{} failed: {}", describe(workspace_->reader.request()), describe(error));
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
