#include "onehop/http/writer.hpp"

#include <ctime>

#include <fmt/chrono.h>
#include <fmt/format.h>

namespace onehop::http {
namespace {

void require_plain_text(std::string_view text) {
  // Without an early exit, this is vectorised.
  bool control = false;
  for (const unsigned char c : text) control |= (c < ' ' && c != '\t') || c == 0x7f;
  if (control) throw std::invalid_argument("a reply header holds a control character");
}

void append(std::string& out, std::initializer_list<std::string_view> pieces) {
  std::size_t end = out.size();
  std::size_t added = 0;
  for (const std::string_view piece : pieces) added += piece.size();
  out.resize(end + added);
  for (const std::string_view piece : pieces) end += piece.copy(out.data() + end, piece.size());
}

std::string_view digits(const fmt::format_int& number) {
  return {number.data(), number.size()};
}

bool has_content(int status) {
  return status != 204 && status != 304;
}

}  // namespace

void ReplyContext::refresh() {
  common_headers = fmt::format("Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\nX-Content-Type-Options: nosniff\r\n",
                               fmt::gmtime(std::time(nullptr)));
}

void Writer::reset() {
  request_id_.forget();
  headers_.clear();
  status_ = 0;
  started_ = false;
  keep_alive_ = true;
}

void Writer::add_header(std::string_view name, std::string_view value) {
  if (started_) throw std::logic_error("a header was added to a reply that had been sent");
  require_plain_text(name);
  require_plain_text(value);
  append(headers_, {name, ": ", value, "\r\n"});
}

void Writer::begin(int status, std::string_view content_type, std::uint64_t length) {
  if (started_) throw std::logic_error("a request was answered twice");
  if (status < 200 || status > 599 || (length > 0 && !has_content(status))) {
    throw std::logic_error(fmt::format("a reply cannot have status {} and {} bytes", status, length));
  }
  require_plain_text(content_type);
  status_ = status;
  content_type_ = content_type;
  problem_body_.clear();
  length_ = length;
  body_left_ = drops_body() ? 0 : length;
}

void Writer::begin(const Problem& problem) {
  std::string body = problem.to_json();
  begin(problem.status(), "application/problem+json", body.size());
  if (problem.status() == 503) add_header("Retry-After", "1");
  if (!drops_body()) problem_body_ = std::move(body);
  body_left_ = 0;
}

Task<> Writer::write(Bytes piece) {
  if (status_ == 0) throw std::logic_error("a reply was written before it was begun");
  if (drops_body()) piece = {};
  if (piece.size() > body_left_) throw std::logic_error("a reply is longer than it was declared to be");
  body_left_ -= piece.size();
  const bool head_due = !started_ && (!piece.empty() || complete());
  return socket_->send(head_due ? render_head() : "", std::move(piece));
}

std::string_view Writer::render_head() {
  started_ = true;
  keep_alive_ = reader_.on_reply() && keep_alive_ && !context_.stopping;

  head_.clear();
  append(head_, {"HTTP/1.1 ", digits(fmt::format_int(status_)), " ", reason_phrase(status_), "\r\n",
                 context_.common_headers, "X-Request-Id: ", request_id(), "\r\n", headers_});
  if (!content_type_.empty()) append(head_, {"Content-Type: ", content_type_, "\r\n"});
  if (has_content(status_)) append(head_, {"Content-Length: ", digits(fmt::format_int(length_)), "\r\n"});
  if (!keep_alive_) {
    head_ += "Connection: close\r\n";
  } else if (reader_.request().http_1_0) {
    head_ += "Connection: keep-alive\r\n";
  }
  append(head_, {"\r\n", problem_body_});
  return head_;
}

}  // namespace onehop::http
