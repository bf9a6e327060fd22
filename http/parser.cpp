#include "onehop/http/parser.hpp"

#include <functional>
#include <map>
#include <string>

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/format.h>

#include "onehop/http/problem.hpp"
#include "onehop/http/text.hpp"

namespace onehop::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using beast::http::field;

constexpr std::size_t max_fields = 100;

Problem malformed(std::string detail) {
  return {400, "malformed-request", std::move(detail)};
}

bool lies_within(std::string_view part, std::string_view whole) {
  return std::less_equal()(whole.begin(), part.begin()) && std::less_equal()(part.end(), whole.end());
}

// RFC 9112, 3.2.2: the authority of "http://host/path" takes the place of the Host header.
void resolve_absolute_form(Request& request) {
  std::string_view rest = request.target;
  const std::string_view scheme = take_until(rest, ':');
  if (!(equal_ignoring_case(scheme, "http") || equal_ignoring_case(scheme, "https")) ||
      !rest.starts_with("//")) {
    throw malformed("the request target must be a path that starts with '/'");
  }
  rest.remove_prefix(2);
  request.host = rest.substr(0, rest.find_first_of("/?"));
  request.target = rest.substr(request.host->size());
}

}  // namespace

// Beast's parser, which serves for one message. It refuses conflicting lengths by itself.
class Parser::Message final : public beast::http::basic_parser<true> {
 public:
  Message(Request& request, std::string_view head) : request_(request), head_(head) {
    header_limit(std::numeric_limits<std::uint32_t>::max());
    body_limit(boost::none);
  }

  Progress decode(std::string_view input, std::span<char> output) {
    output_ = output;
    std::size_t consumed = 0;
    while (!is_done() && !output_.empty()) {
      const std::string_view rest = input.substr(consumed);
      // Beast asserts that it never sees less of the last chunk than this.
      if (rest.size() < (chunk_left_ > 0 ? 1 : std::string_view("0\r\n\r\n").size())) break;
      error_code error;
      consumed += put(boost::asio::const_buffer(rest.data(), rest.size()), error);
      if (error == beast::http::error::need_more) break;
      if (error) throw Problem(400, "malformed-body", "the chunked body is malformed: " + error.message());
    }
    return {consumed, output.size() - output_.size()};
  }

 private:
  void on_request_impl(beast::http::verb, beast::string_view method, beast::string_view target, int version,
                       error_code&) override {
    request_.method = method;
    request_.target = target;
    request_.http_1_0 = version == 10;
  }

  void on_field_impl(field known, beast::string_view name, beast::string_view value, error_code&) override {
    if (head_done_) return;
    // Beast unfolds a value into a buffer of its own.
    if (!lies_within(value, head_)) throw malformed("a header is folded over several lines");
    if (++field_count_ > max_fields) {
      throw Problem(431, "too-many-headers", fmt::format("the request has more than {} headers", max_fields));
    }
    if (known == field::host) {
      if (request_.host) throw malformed("the request has more than one Host header");
      request_.host = value;
    }
    add_field(name, value);
  }

  void add_field(std::string_view name, std::string_view value) {
    for (Field& earlier : request_.headers) {
      if (!equal_ignoring_case(earlier.name, name)) continue;
      std::string& joined = joined_.try_emplace(earlier.name, earlier.value).first->second;
      earlier.value = joined.append(", ").append(value);
      return;
    }
    request_.headers.push_back({name, value});
  }

  void on_header_impl(error_code&) override {
    head_done_ = true;
    if (!request_.host && !request_.http_1_0) throw malformed("the request has no Host header");
    if (!request_.target.starts_with('/')) resolve_absolute_form(request_);
    if (const auto coding = request_.header("Transfer-Encoding")) check_coding(*coding);
    if (const auto expected = request_.header("Expect"); expected && !request_.http_1_0) {
      if (!equal_ignoring_case(*expected, "100-continue")) {
        throw Problem(417, "unknown-expectation", "only 100-continue can be expected");
      }
      request_.expects_continue = true;
    }
    request_.chunked = chunked();
    if (!chunked()) request_.content_length = content_length().value_or(0);
    request_.keep_alive = keep_alive();
  }

  // RFC 9112, 6.1 and 6.3.
  void check_coding(std::string_view coding) const {
    if (request_.http_1_0) throw malformed("HTTP/1.0 has no Transfer-Encoding");
    if (!chunked()) throw malformed("Transfer-Encoding must end with chunked");
    if (!equal_ignoring_case(coding, "chunked")) {
      throw Problem(501, "unknown-transfer-coding", "the only Transfer-Encoding understood is chunked");
    }
  }

  void on_chunk_header_impl(std::uint64_t size, beast::string_view, error_code&) override {
    chunk_left_ = size;
  }

  std::size_t on_chunk_body_impl(std::uint64_t, beast::string_view bytes, error_code&) override {
    const std::size_t copied = bytes.copy(output_.data(), output_.size());
    output_ = output_.subspan(copied);
    chunk_left_ -= copied;
    return copied;
  }

  // Responses, and bodies that have a length, never come here.
  void on_response_impl(int, beast::string_view, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  std::size_t on_body_impl(beast::string_view, error_code&) override { return 0; }
  void on_finish_impl(error_code&) override {}

  Request& request_;
  std::string_view head_;
  std::map<std::string_view, std::string> joined_;
  std::size_t field_count_ = 0;
  bool head_done_ = false;
  std::span<char> output_;
  std::uint64_t chunk_left_ = 0;
};

struct Parser::State {
  std::optional<Message> message;
};

Parser::Parser() : state_(std::make_unique<State>()) {}
Parser::~Parser() = default;

std::size_t Parser::parse_head(std::string_view input) {
  std::vector<Field> headers = std::move(request_.headers);
  headers.clear();
  request_ = {};
  request_.headers = std::move(headers);

  // Heads seldom come in pieces, so starting afresh costs little, and a fault is reported as soon as it
  // arrives.
  error_code error;
  const std::size_t length = state_->message.emplace(request_, input)
                                 .put(boost::asio::const_buffer(input.data(), input.size()), error);
  if (error == beast::http::error::need_more) return 0;
  if (error) throw malformed("the request is not valid HTTP/1.1: " + error.message());
  return length;
}

Parser::Progress Parser::decode_chunks(std::string_view input, std::span<char> output) {
  return state_->message->decode(input, output);
}

bool Parser::chunks_done() const {
  return state_->message->is_done();
}

}  // namespace onehop::http
