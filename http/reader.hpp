#pragma once

#include <memory>

#include "onehop/http/options.hpp"
#include "onehop/http/parser.hpp"
#include "onehop/http/socket.hpp"

namespace onehop::http {

// Reads a connection's requests, one after another. A request that cannot be read is thrown as a Problem.
class Reader {
 public:
  explicit Reader(const ServerOptions& options);

  void attach(Socket& socket);

  // Takes what has arrived of the next request. False at the end of the stream.
  bool try_fill();

  // Drops the last request, and tells whether any of the next one is here.
  bool advance();

  // False if the head is not all here; then read_head() waits for the rest.
  bool parse_head();
  Task<> read_head();
  const Request& request() const { return parser_.request(); }

  Task<std::size_t> read_body(std::span<char> space);
  bool body_done() const { return state_ == State::done; }

  // The final reply is about to go out. Tells whether another request may follow it.
  bool on_reply();

  // Skips what the handler did not read of the body. False if it does not arrive.
  Task<bool> skip_body();

  // Whether the client may still be sending, so that closing now could reset the connection.
  bool input_pending() const { return !body_done() || begin_ != end_; }
  Task<> discard_until_closed();

 private:
  enum class State { head, body, done, failed };

  std::string_view buffered() const { return {buffer_.get() + begin_, end_ - begin_}; }
  std::span<char> space_until(std::size_t limit) { return {buffer_.get() + end_, limit - end_}; }
  void move_buffered_to(std::size_t offset);
  Task<std::size_t> read_sized(std::span<char> space);
  Task<std::size_t> read_chunked(std::span<char> space);
  Task<std::size_t> receive_body(std::span<char> space);

  const ServerOptions& options_;
  Socket* socket_ = nullptr;
  Parser parser_;

  // The head stays at the front until the request ends, because the Request is views into it.
  std::size_t capacity_;
  std::unique_ptr<char[]> buffer_;
  std::size_t head_length_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;

  State state_ = State::done;
  std::uint64_t body_left_ = 0;
  bool continue_owed_ = false;
};

}  // namespace onehop::http
