#include "onehop/net/multiplexer.hpp"

#include <fmt/core.h>

namespace onehop::net {
namespace {

constexpr std::size_t largest_kept_buffer = 4 << 20;

}  // namespace

void Call::abandon() {
  unlink();
  if (multiplexer_ == nullptr) return;
  multiplexer_->stream(stream_).call = nullptr;
  ++multiplexer_->orphans_;
  multiplexer_ = nullptr;
}

void Multiplexer::send(Call& call, const cql::Request& request) {
  if (free_.empty()) {
    streams_.emplace_back();
    free_.push_back(static_cast<cql::StreamId>(streams_.size()));
  }
  const cql::StreamId id = free_.back();
  cql::append_frame(queued_, id, request, lz4_);
  free_.pop_back();
  stream(id) = {&call, true};
  call.multiplexer_ = this;
  call.stream_ = id;
  call.flush_ = flushes_ + 1;
}

std::string_view Multiplexer::take_output() {
  if (writing_.capacity() > largest_kept_buffer) std::string().swap(writing_);
  writing_.clear();
  writing_.swap(queued_);
  ++flushes_;
  return writing_;
}

Call* Multiplexer::release(cql::StreamId id) {
  Call* call = std::exchange(stream(id), {}).call;
  free_.push_back(id);
  if (call != nullptr) {
    call->multiplexer_ = nullptr;
  } else {
    --orphans_;
  }
  return call;
}

void Multiplexer::deliver(cql::StreamId id, cql::Response&& response) {
  if (id < 1 || static_cast<std::size_t>(id) > streams_.size() || !stream(id).taken) {
    throw cql::Malformed(fmt::format("a reply came on stream {}, which has no request", id));
  }
  if (Call* call = release(id)) call->on_reply(std::move(response));
}

void Multiplexer::fail_all(const Error& cause) {
  queued_.clear();
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (!streams_[i].taken) continue;
    if (Call* call = release(static_cast<cql::StreamId>(i + 1)))
      call->on_loss(cause, call->flush_ <= flushes_);
  }
}

}  // namespace onehop::net
