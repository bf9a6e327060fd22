#include "support/fault_proxy.hpp"

#include <deque>
#include <future>
#include <map>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/packaged_task.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>

#include "onehop/async/scope.hpp"
#include "onehop/proto_v4/responses.hpp"

namespace onehop::test {
namespace {

using cql::Opcode;
using cql::Reader;
using cql::Writer;
using Socket = asio::basic_stream_socket<asio::ip::tcp, Executor>;

// Beyond this much unsent, the proxy stops reading from the sender.
constexpr std::size_t max_queued_bytes = 64 << 20;
constexpr std::size_t max_recorded_requests = 100'000;
constexpr std::size_t max_recorded_body = 4096;

cql::Header header_of(std::string_view frame) {
  Reader in(frame.substr(1));
  return {in.number<std::uint8_t>(), in.number<cql::StreamId>(), in.number<Opcode>(),
          in.number<std::uint32_t>()};
}

Task<std::string> read_frame(Socket& socket) {
  std::string frame(cql::header_size, '\0');
  co_await asio::async_read(socket, asio::buffer(frame), use_task);
  const std::size_t body_size = header_of(frame).body_size;
  if (body_size > cql::max_response_body) throw cql::Malformed("the proxy was sent something other than CQL");
  frame.resize(cql::header_size + body_size);
  co_await asio::async_read(socket, asio::buffer(frame) + cql::header_size, use_task);
  co_return frame;
}

void skip_values(Reader& in, bool named = false) {
  for (auto left = in.number<std::uint16_t>(); left > 0; --left) {
    if (named) in.string();
    in.cell();
  }
}

void read_batch_entries(Reader& in, SeenRequest& request) {
  in.number<cql::BatchType>();
  for (auto left = in.number<std::uint16_t>(); left > 0; --left) {
    if (in.number<std::uint8_t>() == 0) {
      in.cell();
    } else if (const std::string_view id = in.string(); request.prepared_id.empty()) {
      request.prepared_id = id;
    }
    skip_values(in);
  }
}

void read_parameters(Reader& in, SeenRequest& request) {
  enum Flag {
    values = 0x01,
    page_size = 0x04,
    paging_state = 0x08,
    serial = 0x10,
    timestamp = 0x20,
    names = 0x40
  };
  request.consistency = in.number<cql::Consistency>();
  const auto has = [flags = in.number<std::uint8_t>()](Flag flag) { return (flags & flag) != 0; };
  if (has(values)) skip_values(in, has(names));
  if (has(page_size)) in.number<std::int32_t>();
  if (has(paging_state)) in.cell();
  if (has(serial)) in.number<cql::Consistency>();
  if (has(timestamp)) request.timestamp = in.number<std::int64_t>();
}

SeenRequest read_request(std::string_view frame) {
  const cql::Header header = header_of(frame);
  SeenRequest request{header.opcode, header.stream, std::string(frame.substr(cql::header_size))};
  if ((header.flags & cql::frame_flag::compressed) != 0)
    request.body = cql::decompress_body(request.body).view();

  Reader in(request.body);
  if ((header.flags & cql::frame_flag::custom_payload) != 0) skip_values(in, true);
  switch (request.opcode) {
    case Opcode::prepare:
    case Opcode::query: request.statement = in.cell().value_or(""); break;
    case Opcode::execute: request.prepared_id = in.string(); break;
    case Opcode::batch: read_batch_entries(in, request); break;
    default: return request;
  }
  if (request.opcode != Opcode::prepare) read_parameters(in, request);
  return request;
}

struct Parcel {
  std::string bytes{};
  Instant due{};
  bool then_close = false;
};

// One end of a proxied connection, and what is on its way there.
struct Peer {
  void send(Parcel parcel) {
    queued_bytes += parcel.bytes.size();
    outbox.push_back(std::move(parcel));
    changed.wake_all();
  }

  Socket socket;
  std::deque<Parcel> outbox{};
  std::size_t queued_bytes = 0;
  async::Event changed{};
};

struct Link {
  bool open() const { return client.socket.is_open(); }

  void close() {
    client.socket.close();
    node.socket.close();
    client.changed.wake_all();
    node.changed.wake_all();
  }

  Peer client;
  Peer node;
  // By the stream whose reply is awaited.
  std::map<cql::StreamId, std::string> preparing{};
  std::map<cql::StreamId, Parcel> replacements{};
};

}  // namespace

Forgery forge::error(cql::ErrorCode code, WriteDetail write_detail) {
  return [code, write_detail = std::move(write_detail)](const SeenRequest& request) {
    std::string frame;
    Writer out(frame);
    out.number(cql::response_version);
    out.number(std::uint8_t{0});
    out.number(request.stream);
    out.number(Opcode::error);
    out.sized([&] {
      out.number(code);
      out.string("forged by the fault proxy");
      if (write_detail) write_detail(out, request);
    });
    return frame;
  };
}

// Touched only by the proxy's thread, which other threads reach through call().
struct FaultProxy::State {
  State(Endpoint node_address, const Endpoint& listen)
      : node(std::move(node_address)), acceptor(loop, listen) {
    scope.spawn(accept());
    thread = std::jthread([this] { loop.run(); });
  }

  template <class Function>
  auto call(Function function) {
    return asio::post(loop, std::packaged_task<decltype(function())()>(std::move(function))).get();
  }

  void close_links() {
    for (const auto& link : std::exchange(links, {})) link->close();
  }

  Task<> accept() {
    while (true) {
      Socket client = co_await acceptor.async_accept(use_task);
      std::erase_if(links, [](const auto& link) { return !link->open(); });
      links.push_back(std::make_shared<Link>(Link{{std::move(client)}, {Socket(loop)}}));
      scope.spawn(connect(links.back()));
    }
  }

  Task<> connect(std::shared_ptr<Link> link) {
    try {
      co_await link->node.socket.async_connect(node, use_task);
      for (Peer* peer : {&link->client, &link->node}) peer->socket.set_option(asio::ip::tcp::no_delay(true));
    } catch (const boost::system::system_error&) {
      co_return link->close();
    }
    scope.spawn(receive(link, link->client, link->node));
    scope.spawn(receive(link, link->node, link->client));
    scope.spawn(deliver(link, link->client));
    scope.spawn(deliver(link, link->node));
  }

  Task<> receive(std::shared_ptr<Link> link, Peer& from, Peer& to) {
    try {
      while (true) {
        std::string frame = co_await read_frame(from.socket);
        &from == &link->client ? on_request(*link, std::move(frame)) : on_reply(*link, std::move(frame));
        while (link->open() && to.queued_bytes > max_queued_bytes) co_await to.changed.wait();
      }
    } catch (const boost::system::system_error&) {
      to.send({.then_close = true});
    } catch (...) {
      link->close();
      throw;
    }
  }

  Task<> deliver(std::shared_ptr<Link> link, Peer& to) try {
    while (link->open()) {
      if (to.outbox.empty() || (holding && &to == &link->client)) {
        co_await to.changed.wait();
      } else if (to.outbox.front().due > Clock::now()) {
        co_await async::sleep_until(to.outbox.front().due);
      } else {
        const Parcel& parcel = to.outbox.front();
        co_await write(to.socket, parcel.bytes);
        if (parcel.then_close) link->close();
        to.queued_bytes -= parcel.bytes.size();
        to.outbox.pop_front();
        to.changed.wake_all();
      }
    }
  } catch (const boost::system::system_error&) {
    link->close();
  }

  Task<> write(Socket& socket, std::string_view bytes) const {
    for (; splitting && !bytes.empty(); bytes.remove_prefix(1)) {
      co_await asio::async_write(socket, asio::buffer(bytes, 1), use_task);
      std::this_thread::yield();  // lets the reader take this byte before the next one joins it
    }
    co_await asio::async_write(socket, asio::buffer(bytes), use_task);
  }

  void on_request(Link& link, std::string frame) {
    SeenRequest request = read_request(frame);
    if (request.opcode == Opcode::execute) request.statement = statements[request.prepared_id];

    const auto fault = std::ranges::find_if(faults, [&](const Fault& candidate) {
      return candidate.times > 0 && candidate.opcode == request.opcode &&
             (!candidate.when || candidate.when(request));
    });
    if (fault != faults.end()) {
      --fault->times;
      Parcel forged{.bytes = fault->reply ? fault->reply(request) : "", .then_close = fault->cut};
      if (fault->forward) {
        link.replacements[request.stream] = std::move(forged);
      } else {
        reply(link, std::move(forged));
      }
    }
    if (fault == faults.end() || fault->forward) {
      if (request.opcode == Opcode::prepare) link.preparing[request.stream] = request.statement;
      link.node.send({std::move(frame)});
    }

    request.body.resize(std::min(request.body.size(), max_recorded_body));
    request.body.shrink_to_fit();
    seen.push_back(std::move(request));
    if (seen.size() > max_recorded_requests) seen.pop_front();
  }

  void on_reply(Link& link, std::string frame) {
    const cql::Header header = header_of(frame);
    if (const auto statement = link.preparing.extract(header.stream)) {
      cql::Response response = cql::parse_response({header, Bytes(frame.substr(cql::header_size))});
      if (const auto* prepared = response.as<cql::Prepared>()) statements[prepared->id] = statement.mapped();
    }
    const auto replacement = link.replacements.extract(header.stream);
    reply(link, replacement ? std::move(replacement.mapped()) : Parcel{std::move(frame)});
  }

  void reply(Link& link, Parcel parcel) const {
    parcel.due = Clock::now() + delay;
    link.client.send(std::move(parcel));
  }

  Endpoint node;
  asio::io_context loop;
  asio::executor_work_guard<Executor> work{loop.get_executor()};
  asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor;
  const Endpoint listening = acceptor.local_endpoint();
  async::Scope scope{loop.get_executor()};
  std::vector<std::shared_ptr<Link>> links;

  std::vector<Fault> faults;
  Duration delay{};
  bool holding = false;
  bool splitting = false;

  std::map<std::string, std::string> statements;  // by prepared id
  std::deque<SeenRequest> seen;
  std::jthread thread;
};

FaultProxy::FaultProxy(const Endpoint& node, const Endpoint& listen)
    : state_(std::make_unique<State>(node, listen)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): posting fails only when memory runs out
FaultProxy::~FaultProxy() {
  asio::post(state_->loop, [&state = *state_] {
    state.scope.cancel();
    state.close_links();
    state.work.reset();
  });
}

FaultProxy::Endpoint FaultProxy::endpoint() const {
  return state_->listening;
}

void FaultProxy::inject(Fault fault) {
  state_->call([&] { state_->faults.push_back(std::move(fault)); });
}

void FaultProxy::clear_faults() {
  state_->call([&] { state_->faults.clear(); });
}

void FaultProxy::delay_replies(std::chrono::milliseconds delay) {
  state_->call([&] { state_->delay = delay; });
}

void FaultProxy::hold_replies() {
  state_->call([&] { state_->holding = true; });
}

void FaultProxy::release_replies() {
  state_->call([&] {
    state_->holding = false;
    for (const auto& link : state_->links) link->client.changed.wake_all();
  });
}

void FaultProxy::split_bytes(bool split) {
  state_->call([&] { state_->splitting = split; });
}

std::size_t FaultProxy::open_connections() const {
  return state_->call([&] { return std::ranges::count_if(state_->links, &Link::open); });
}

std::vector<SeenRequest> FaultProxy::requests() const {
  return state_->call([&] { return std::vector(state_->seen.begin(), state_->seen.end()); });
}

std::vector<SeenRequest> FaultProxy::requests(Opcode opcode) const {
  std::vector<SeenRequest> matching = requests();
  std::erase_if(matching, [opcode](const SeenRequest& request) { return request.opcode != opcode; });
  return matching;
}

void FaultProxy::forget_requests() {
  state_->call([&] { state_->seen.clear(); });
}

}  // namespace onehop::test
