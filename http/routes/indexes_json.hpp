// Keys and values in JSON, where they are base64.
#pragma once

#include <deque>

#include "onehop/http/routes/json.hpp"
#include "onehop/store/index/pairs.hpp"
#include "onehop/store/page.hpp"

namespace onehop::http {

// The views that it gives last as long as it does.
class IndexBodyReader {
 public:
  std::vector<std::string_view> keys(const JsonField& body);
  std::vector<store::indexes::Change> changes(const JsonField& body);

 private:
  std::string_view decode(const JsonField& field);

  std::deque<std::string> decoded_;
};

// Base64 needs no escaping, so these write the reply in one pass, into a buffer of the right size.
Bytes pairs_json(const store::Page<store::indexes::Pair>& page);
Bytes lookups_json(std::span<const store::indexes::Pairs::Lookup> lookups);

}  // namespace onehop::http
