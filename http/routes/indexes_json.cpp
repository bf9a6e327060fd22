#include "onehop/http/routes/indexes_json.hpp"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

namespace onehop::http {
namespace {

using store::indexes::most_keys;

constexpr std::size_t base64_size(std::size_t bytes) {
  return (bytes + 2) / 3 * 4;
}

class Output {
 public:
  explicit Output(char* start) : end_(start) {}

  void text(std::string_view text) { end_ = std::ranges::copy(text, end_).out; }
  void quoted_base64(std::optional<std::string_view> bytes) {
    if (!bytes) return text("null");
    text("\"");
    end_ += EVP_EncodeBlock(reinterpret_cast<unsigned char*>(end_),
                            reinterpret_cast<const unsigned char*>(bytes->data()),
                            static_cast<int>(bytes->size()));
    text("\"");
  }
  const char* end() const { return end_; }

 private:
  char* end_;
};

// `rest` is what follows the items in the object.
template <class Item>
Bytes items_json(std::span<const Item> items, std::string_view rest) {
  constexpr std::size_t punctuation = 32;
  std::size_t capacity = punctuation + rest.size();
  for (const Item& item : items) {
    const std::optional<std::string_view> value(item.value);
    capacity += punctuation + base64_size(item.key.size()) + base64_size(value.value_or("").size());
  }
  return Bytes::build(capacity, [&](std::span<char> space) {
    Output out(space.data());
    out.text(R"({"items":[)");
    for (const Item& item : items) {
      out.text(&item == items.data() ? R"({"key":)" : R"(,{"key":)");
      out.quoted_base64(item.key);
      out.text(R"(,"value":)");
      out.quoted_base64(item.value);
      out.text("}");
    }
    out.text("]");
    out.text(rest);
    out.text("}\n");
    return static_cast<std::size_t>(out.end() - space.data());
  });
}

}  // namespace

std::vector<std::string_view> IndexBodyReader::keys(const JsonField& body) {
  body.allow_only({"keys"});
  const JsonField list = body["keys"];
  std::vector<std::string_view> keys;
  for (const JsonField& key : list.items(most_keys)) keys.push_back(decode(key));
  return keys;
}

std::vector<store::indexes::Change> IndexBodyReader::changes(const JsonField& body) {
  body.allow_only({"ops"});
  const JsonField list = body["ops"];
  std::vector<store::indexes::Change> changes;
  for (const JsonField& op : list.items(most_keys)) {
    const JsonField kind = op["op"];
    if (kind.text() == "put") {
      op.allow_only({"op", "key", "value"});
      changes.push_back({decode(op["key"]), decode(op["value"])});
    } else if (kind.text() == "delete") {
      op.allow_only({"op", "key"});
      changes.push_back({decode(op["key"]), std::nullopt});
    } else {
      kind.refuse(R"(must be "put" or "delete")");
    }
  }
  return changes;
}

// Abseil also takes white space, dots for padding, and none. Plain text would often pass for base64 then.
std::string_view IndexBodyReader::decode(const JsonField& field) {
  const std::string_view text = field.text();
  std::string& bytes = decoded_.emplace_back();
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes) || text.size() != base64_size(bytes.size()) ||
      text.find_last_not_of('=') + 1 != (bytes.size() * 4 + 2) / 3) {
    field.refuse("must be standard base64, with padding");
  }
  return bytes;
}

Bytes pairs_json(const store::Page<store::indexes::Pair>& page) {
  return items_json(std::span(page.items),
                    page.next ? fmt::format(R"(,"next":"{}")", *page.next) : R"(,"next":null)");
}

Bytes lookups_json(std::span<const store::indexes::Pairs::Lookup> lookups) {
  return items_json(lookups, "");
}

}  // namespace onehop::http
