#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "onehop/http/request.hpp"

namespace onehop::http {

// The syntax and framing of requests, without I/O. Throws a Problem for one that must be refused, after which
// the connection cannot be used again.
class Parser {
 public:
  struct Progress {
    std::size_t consumed = 0;
    std::size_t produced = 0;
  };

  Parser();
  ~Parser();

  // Starts a new request at the start of `input`. Gives the length of its head, or 0 if that is not all
  // there.
  std::size_t parse_head(std::string_view input);
  const Request& request() const { return request_; }

  // Decodes a chunked body until `input` runs out, `output` is full or the body ends. Trailers are dropped.
  Progress decode_chunks(std::string_view input, std::span<char> output);
  bool chunks_done() const;

 private:
  class Message;
  struct State;

  Request request_;
  std::unique_ptr<State> state_;
};

}  // namespace onehop::http
