#include "onehop/http/problem.hpp"

#include <boost/json/serialize.hpp>
#include <boost/locale/utf.hpp>
#include <fmt/format.h>

namespace onehop::http {
namespace {

std::string as_utf8(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  std::string text;
  text.reserve(bytes.size());
  for (auto next = bytes.begin(); next != bytes.end();) {
    const auto start = next;
    if (utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, bytes.end()))) {
      text.append(start, next);
    } else {
      text += "\uFFFD";
      next = start + 1;
    }
  }
  return text;
}

}  // namespace

std::string Problem::to_json() const {
  return fmt::format(R"({{"type":"urn:onehop:problem:{}","title":"{}","status":{},"detail":{}}})"
                     "\n",
                     type_, reason_phrase(status_), status_, quote_json(detail_));
}

std::string quote_json(std::string_view bytes) {
  return boost::json::serialize(boost::json::string_view(as_utf8(bytes)));
}

std::string_view reason_phrase(int status) {
  switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 202: return "Accepted";
    case 204: return "No Content";
    case 206: return "Partial Content";
    case 304: return "Not Modified";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 406: return "Not Acceptable";
    case 408: return "Request Timeout";
    case 409: return "Conflict";
    case 410: return "Gone";
    case 412: return "Precondition Failed";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 415: return "Unsupported Media Type";
    case 416: return "Range Not Satisfiable";
    case 417: return "Expectation Failed";
    case 431: return "Request Header Fields Too Large";
    case 500: return "Internal Server Error";
    case 501: return "Not Implemented";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    default: return "";
  }
}

}  // namespace onehop::http
