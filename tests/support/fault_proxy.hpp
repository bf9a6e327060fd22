// A proxy between our client and a real Cassandra node, for the faults that a node cannot be made to show.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/asio/ip/tcp.hpp>

#include "onehop/proto_v4/frame.hpp"
#include "onehop/proto_v4/server_error.hpp"

namespace onehop::test {

struct SeenRequest {
  cql::Opcode opcode{};
  cql::StreamId stream = 0;
  std::string body{};  // decompressed
  std::string
      statement{};  // the text of a QUERY or PREPARE; of an EXECUTE too, if it was prepared through here
  std::string prepared_id{};                      // of an EXECUTE, or of a BATCH's first prepared statement
  std::optional<cql::Consistency> consistency{};  // of a QUERY, EXECUTE or BATCH
  std::optional<std::int64_t> timestamp{};
};

// Makes the bytes that the client gets in place of the node's reply. They need not be a frame, or anything.
using Forgery = std::function<std::string(const SeenRequest&)>;

namespace forge {

inline Forgery bytes(std::string bytes) {
  return [bytes = std::move(bytes)](const SeenRequest&) { return bytes; };
}

// An ERROR frame on the request's stream.
using WriteDetail = std::function<void(cql::Writer&, const SeenRequest&)>;
Forgery error(cql::ErrorCode code, WriteDetail write_detail = {});

inline Forgery overloaded() {
  return error(cql::ErrorCode::overloaded);
}

inline Forgery bootstrapping() {
  return error(cql::ErrorCode::bootstrapping);
}

inline Forgery server_error() {
  return error(cql::ErrorCode::server);
}

inline Forgery unprepared() {
  return error(cql::ErrorCode::unprepared,
               [](cql::Writer& out, const SeenRequest& request) { out.string(request.prepared_id); });
}

// The request's consistency, two counts of replicas, and `rest`.
inline Forgery shortfall(cql::ErrorCode code, std::int32_t first, std::int32_t second,
                         std::string rest = {}) {
  return error(code, [first, second, rest = std::move(rest)](cql::Writer& out, const SeenRequest& request) {
    out.number(request.consistency.value_or(cql::Consistency::one));
    out.number(first);
    out.number(second);
    out.raw(rest);
  });
}

inline Forgery unavailable(std::int32_t required = 2, std::int32_t alive = 1) {
  return shortfall(cql::ErrorCode::unavailable, required, alive);
}

inline Forgery read_timeout(std::int32_t received = 1, std::int32_t required = 2, bool data_present = false) {
  return shortfall(cql::ErrorCode::read_timeout, received, required,
                   std::string(1, data_present ? '\1' : '\0'));
}

inline Forgery write_timeout(std::string_view write_type = "SIMPLE") {
  std::string rest;
  cql::Writer(rest).string(write_type);
  return shortfall(cql::ErrorCode::write_timeout, 1, 2, std::move(rest));
}

}  // namespace forge

// What happens to the next `times` requests that match, on whichever connection:
//
//   proxy.inject({.opcode = cql::Opcode::execute, .reply = forge::overloaded()});
//   proxy.inject({.opcode = cql::Opcode::batch, .forward = true, .cut = true});  // applied, never answered
struct Fault {
  cql::Opcode opcode{};
  std::function<bool(const SeenRequest&)>
      when{};  // runs on the proxy's thread, so it must not call the proxy
  int times = 1;
  bool forward = false;  // the node executes the request, and the rest happens in place of its reply
  Forgery reply{};       // none leaves the request unanswered
  bool cut = false;      // closes the connection, after the reply if there is one
};

// Runs on a thread of its own. Each call has taken effect when it returns.
class FaultProxy {
 public:
  using Endpoint = boost::asio::ip::tcp::endpoint;

  // Port 0 takes a free one.
  explicit FaultProxy(const Endpoint& node,
                      const Endpoint& listen = {boost::asio::ip::address_v4::loopback(), 0});
  ~FaultProxy();

  Endpoint endpoint() const;

  // The earliest injected fault that matches a request is the one that applies.
  void inject(Fault fault);
  void clear_faults();

  void delay_replies(std::chrono::milliseconds delay);
  // Requests still reach the node, but the client hears nothing until the release: the node looks frozen.
  void hold_replies();
  void release_replies();
  // Sends each byte by itself, in both directions.
  void split_bytes(bool split);

  std::size_t open_connections() const;
  // The latest 100,000 in order of arrival, those that met a fault included, with their bodies cut to 4 KiB.
  std::vector<SeenRequest> requests() const;
  std::vector<SeenRequest> requests(cql::Opcode opcode) const;
  void forget_requests();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace onehop::test
