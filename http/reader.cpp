#include "onehop/http/reader.hpp"

#include <cstring>

#include <fmt/format.h>

namespace onehop::http {
namespace {

// Room behind the head for a chunked body on its way through the parser.
constexpr std::size_t chunk_space = 64 * 1024;

// Skipping this much of an unwanted body is cheaper than a new connection.
constexpr std::uint64_t max_skipped = 256 * 1024;

Problem head_too_large(std::string_view head) {
  if (head.find('\n') == std::string_view::npos) {
    return {414, "target-too-long", fmt::format("the request line is longer than {} bytes", head.size())};
  }
  return {431, "headers-too-large",
          fmt::format("the request's headers are longer than {} bytes", head.size())};
}

}  // namespace

Reader::Reader(const ServerOptions& options)
    : options_(options),
      capacity_(options.max_header_bytes + chunk_space),
      buffer_(std::make_unique_for_overwrite<char[]>(capacity_)) {}

void Reader::attach(Socket& socket) {
  socket_ = &socket;
  begin_ = end_ = 0;
}

bool Reader::try_fill() {
  const auto received = socket_->try_receive(space_until(options_.max_header_bytes));
  end_ += received.value_or(0);
  return received != 0;
}

bool Reader::advance() {
  // RFC 9112, 2.2: some clients send an empty line after a body.
  while (buffered().starts_with("\r\n")) begin_ += 2;
  move_buffered_to(0);
  return end_ > 0;
}

void Reader::move_buffered_to(std::size_t offset) {
  const std::string_view bytes = buffered();
  if (begin_ != offset) std::memmove(buffer_.get() + offset, bytes.data(), bytes.size());
  begin_ = offset;
  end_ = offset + bytes.size();
}

bool Reader::parse_head() {
  state_ = State::head;
  continue_owed_ = false;
  const std::string_view input = buffered().substr(0, options_.max_header_bytes);
  // A lone CR is half of an empty line.
  head_length_ = parser_.parse_head(input == "\r" ? "" : input);
  if (head_length_ == 0) {
    if (input.size() == options_.max_header_bytes) throw head_too_large(input);
    return false;
  }
  begin_ = head_length_;
  body_left_ = request().content_length.value_or(0);
  state_ = request().chunked || body_left_ > 0 ? State::body : State::done;
  continue_owed_ = request().expects_continue && !body_done() && buffered().empty();
  return true;
}

Task<> Reader::read_head() {
  socket_->set_deadline(options_.header_timeout);
  do {
    const auto received = co_await socket_->receive(space_until(options_.max_header_bytes));
    if (socket_->expired()) throw Problem(408, "header-timeout", "the request's headers came too slowly");
    if (received == 0) throw Problem(400, "incomplete-request", "the request ended within its headers");
    end_ += *received;
    advance();
  } while (!parse_head());
}

Task<std::size_t> Reader::read_body(std::span<char> space) {
  if (space.empty()) throw std::invalid_argument("there is no space to read a request's body into");
  if (state_ == State::failed) throw std::logic_error("a request's body was read again after it had failed");
  if (body_done()) co_return 0;
  // Stays so if anything below throws.
  state_ = State::failed;
  if (std::exchange(continue_owed_, false)) co_await socket_->send("HTTP/1.1 100 Continue\r\n\r\n");
  const std::size_t length = co_await (request().chunked ? read_chunked(space) : read_sized(space));
  state_ = (request().chunked ? parser_.chunks_done() : body_left_ == 0) ? State::done : State::body;
  co_return length;
}

Task<std::size_t> Reader::read_sized(std::span<char> space) {
  space = space.first(std::min<std::uint64_t>(space.size(), body_left_));
  std::size_t length = buffered().copy(space.data(), space.size());
  begin_ += length;
  if (length == 0) length = co_await receive_body(space);
  body_left_ -= length;
  co_return length;
}

Task<std::size_t> Reader::read_chunked(std::span<char> space) {
  while (true) {
    const auto [consumed, produced] = parser_.decode_chunks(buffered(), space);
    begin_ += consumed;
    if (produced > 0 || parser_.chunks_done()) co_return produced;
    if (buffered().size() >= chunk_space) {
      throw Problem(400, "malformed-body", "a chunk's extensions or the body's trailers are too long");
    }
    move_buffered_to(head_length_);
    const std::size_t received = co_await receive_body(space_until(capacity_));
    end_ += received;
  }
}

Task<std::size_t> Reader::receive_body(std::span<char> space) {
  socket_->set_deadline(options_.stall_timeout);
  const auto received = co_await socket_->receive(space);
  if (!received) throw Problem(408, "body-timeout", "the request's body stopped arriving");
  if (*received == 0) throw Problem(400, "incomplete-body", "the request's body was cut short");
  co_return *received;
}

bool Reader::on_reply() {
  // A client that was never told to continue may send its body or may not.
  const bool body_withheld = std::exchange(continue_owed_, false);
  const bool skippable = state_ == State::body && !request().chunked && body_left_ <= max_skipped;
  return request().keep_alive && !body_withheld && (body_done() || skippable);
}

Task<bool> Reader::skip_body() {
  try {
    // Nothing looks at the head any more, but what follows the body must be kept.
    const std::size_t here = std::min<std::uint64_t>(buffered().size(), body_left_);
    begin_ += here;
    body_left_ -= here;
    while (body_left_ > 0) co_await read_sized({buffer_.get(), capacity_});
  } catch (const Problem&) {
    co_return false;
  }
  state_ = State::done;
  co_return true;
}

Task<> Reader::discard_until_closed() {
  socket_->set_deadline(options_.linger_timeout);
  while (!socket_->expired()) {
    if (co_await socket_->receive({buffer_.get(), capacity_}) == 0) break;
  }
}

}  // namespace onehop::http
