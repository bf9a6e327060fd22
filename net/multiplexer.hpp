// The requests in flight on one connection, without the socket.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onehop/async/waiter.hpp"
#include "onehop/net/error.hpp"
#include "onehop/proto_v4/responses.hpp"

namespace onehop::net {

class Multiplexer;

// Awaits one reply. Exactly one of the two callbacks runs, unless the call is abandoned first, and it may
// destroy the call or send it again.
class Call : public async::Linked {
 public:
  Call() = default;
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() { abandon(); }

  virtual void on_reply(cql::Response&& response) = 0;
  // `written` is false if the request cannot have reached the node.
  virtual void on_loss(const Error& cause, bool written) = 0;

  bool pending() const { return multiplexer_ != nullptr || is_linked(); }
  void abandon();

 private:
  friend class Multiplexer;
  Multiplexer* multiplexer_ = nullptr;
  cql::StreamId stream_ = 0;
  std::uint64_t flush_ = 0;  // which take_output() carries the request
};

class Multiplexer {
 public:
  static constexpr std::size_t max_streams = 32767;
  static constexpr std::size_t max_queued_bytes = 64 << 20;

  void compress_requests() { lz4_ = true; }

  bool has_room() const { return in_flight() < max_streams && queued_.size() < max_queued_bytes; }
  // Needs room. Throws cql::TooLarge.
  void send(Call& call, const cql::Request& request);

  bool has_output() const { return !queued_.empty(); }
  // Everything queued, which counts as written from now on. Valid until the next call.
  std::string_view take_output();

  // Throws cql::Malformed if the stream is not in use.
  void deliver(cql::StreamId stream, cql::Response&& response);
  void fail_all(const Error& cause);

  std::size_t in_flight() const { return streams_.size() - free_.size(); }  // orphans included
  std::size_t orphans() const { return orphans_; }

 private:
  friend class Call;

  // An abandoned call leaves an orphan: its id stays taken until the reply comes, or the next caller would
  // be handed this one's rows.
  struct Stream {
    Call* call = nullptr;
    bool taken = false;
  };

  Stream& stream(cql::StreamId id) { return streams_[id - 1]; }
  Call* release(cql::StreamId id);

  std::vector<Stream> streams_;
  std::vector<cql::StreamId> free_;
  std::size_t orphans_ = 0;
  std::string queued_;
  std::string writing_;
  std::uint64_t flushes_ = 0;
  bool lz4_ = false;
};

}  // namespace onehop::net
