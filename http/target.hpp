#pragma once

#include <span>
#include <string>
#include <vector>

#include "onehop/http/request.hpp"

namespace onehop::http {

// A request's path and query, split and then percent-decoded. Nothing is normalised, because keys are any
// bytes: "..", "%2F" and empty segments mean nothing special.
class Target {
 public:
  // Throws a Problem for a bad escape. The results may be views into `encoded`.
  void parse(std::string_view encoded);

  std::string_view encoded_path() const { return encoded_path_; }

  // The router gives names to the segments that are parameters.
  std::span<Field> segments() { return segments_; }
  std::span<const Field> segments() const { return segments_; }
  std::span<const Field> query() const { return query_; }

 private:
  std::string_view decode(std::string_view text, char plus);

  std::string_view encoded_path_;
  std::vector<Field> segments_;
  std::vector<Field> query_;
  std::string decoded_;
};

}  // namespace onehop::http
