#include "onehop/store/contacts/cursor.hpp"

#include <absl/strings/escaping.h>

#include "onehop/store/digest.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t check_size = 4;

std::string check_of(std::string_view list, std::string_view body) {
  return std::string(Digest::of(std::string(list).append(body)).view().substr(0, check_size));
}

net::WriteTime read_time(cql::Reader& in) {
  return net::WriteTime(net::WriteTime::duration(in.number<std::int64_t>()));
}

}  // namespace

std::string Cursor::encode(std::string_view list) const {
  std::string body;
  cql::Writer out(body);
  out.number(seen.sequence);
  out.number(seen.time.time_since_epoch().count());
  out.number(issued.time_since_epoch().count());
  if (position) {
    out.string(position->key);
    out.raw(position->id.bytes());
  }
  return absl::WebSafeBase64Escape(check_of(list, body) + body);
}

Cursor Cursor::decode(std::string_view list, const std::string& text) {
  try {
    std::string bytes;
    absl::WebSafeBase64Unescape(text, &bytes);
    cql::Reader in(bytes);
    if (const std::string_view check = in.raw(check_size); check == check_of(list, in.rest())) {
      Cursor cursor{.seen = {in.number<std::int64_t>(), read_time(in)}, .issued = read_time(in)};
      if (!in.rest().empty()) cursor.position = {std::string(in.string()), ContactId::from_bytes(in.rest())};
      if (cursor.seen.sequence >= 0) return cursor;
    }
  } catch (const cql::Malformed&) {
    // Refused below.
  }
  throw Error(Failure::bad_cursor, "the cursor or `since` is not one that this list gave");
}

}  // namespace onehop::store::contacts
