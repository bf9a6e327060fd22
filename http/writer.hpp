#pragma once

#include <string>

#include "onehop/http/problem.hpp"
#include "onehop/http/reader.hpp"
#include "onehop/http/request_id.hpp"

namespace onehop::http {

// What every reply of a server needs to know.
struct ReplyContext {
  std::string common_headers;
  bool stopping = false;

  // Brings the Date header up to date.
  void refresh();
};

// Writes the reply to a Reader's current request. Nothing is sent before write(), so until then the reply can
// be replaced. Misuse throws std::logic_error.
class Writer {
 public:
  Writer(Reader& reader, const ReplyContext& context) : reader_(reader), context_(context) {}

  void attach(Socket& socket) { socket_ = &socket; }
  void reset();

  void add_header(std::string_view name, std::string_view value);
  void begin(int status, std::string_view content_type, std::uint64_t length);
  void begin(const Problem& problem);
  void close_afterwards() { keep_alive_ = false; }

  // An empty piece sends the head of a reply that needs nothing more.
  Task<> write(Bytes piece);

  std::string_view request_id() { return request_id_.of(reader_.request()); }
  int status() const { return status_; }
  std::uint64_t body_written() const { return started_ && !drops_body() ? length_ - body_left_ : 0; }
  bool started() const { return started_; }
  bool complete() const { return status_ != 0 && body_left_ == 0; }
  bool keep_alive() const { return keep_alive_; }

 private:
  bool drops_body() const { return reader_.request().method == "HEAD"; }
  std::string_view render_head();

  Reader& reader_;
  const ReplyContext& context_;
  Socket* socket_ = nullptr;
  RequestId request_id_;

  // These keep their capacity from one reply to the next.
  std::string headers_;
  std::string content_type_;
  std::string problem_body_;
  std::string head_;

  int status_ = 0;
  std::uint64_t length_ = 0;
  std::uint64_t body_left_ = 0;
  bool started_ = false;
  bool keep_alive_ = true;
};

}  // namespace onehop::http
