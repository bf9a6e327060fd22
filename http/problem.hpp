#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace onehop::http {

// An error reply (RFC 9457). Throw it from a handler, or give it to Exchange::begin where speed matters.
class Problem : public std::exception {
 public:
  // `type` is a slug such as "bad-bucket-name", one for each kind of error. `detail` may hold any bytes.
  Problem(int status, std::string_view type, std::string detail)
      : status_(status), type_(type), detail_(std::move(detail)) {}

  int status() const { return status_; }
  std::string_view type() const { return type_; }
  const char* what() const noexcept override { return detail_.c_str(); }

  // The application/problem+json document.
  std::string to_json() const;

 private:
  int status_;
  std::string type_;
  std::string detail_;
};

// A JSON string, with its quotes. Bytes that are not UTF-8 become U+FFFD.
std::string quote_json(std::string_view bytes);

// Such as "Not Found"; empty for a status that has none here.
std::string_view reason_phrase(int status);

}  // namespace onehop::http
