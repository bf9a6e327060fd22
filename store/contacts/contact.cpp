#include "onehop/store/contacts/contact.hpp"

#include <charconv>

#include <absl/strings/ascii.h>
#include <absl/time/civil_time.h>
#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/string_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>

#include "onehop/base/utf8.hpp"
#include "onehop/store/digest.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t longest_user_name = 255;
constexpr std::size_t uuid_text_size = 36;
constexpr std::uint64_t uuid_ticks_at_unix_epoch = 0x01B2'1DD2'1381'4000;
constexpr std::uint64_t uuid_version_1 = std::uint64_t{1} << 60;

// Where each stored byte is in a UUID, whose time is written with its low part first.
constexpr std::array<std::size_t, 16> uuid_places{6, 7, 4, 5, 0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15};

bool is_date(const std::string& text) {
  absl::CivilDay day;
  return text.size() == 10 && absl::ParseCivilTime(text, &day) && day.year() >= 1 &&
         text == fmt::format("{:04}-{:02}-{:02}", day.year(), day.month(), day.day());
}

}  // namespace

ContactId ContactId::of_number(std::int64_t number) {
  ContactId id;
  cql::Writer(id.bytes_).number(number);
  return id;
}

ContactId ContactId::generate(std::chrono::sys_time<std::chrono::microseconds> time) {
  const cql::Uuid random = boost::uuids::random_generator()();
  ContactId id;
  cql::Writer(id.bytes_).number(uuid_version_1 |
                                (uuid_ticks_at_unix_epoch + time.time_since_epoch().count() * 10));
  id.bytes_.append(random.begin() + 8, random.end());
  id.bytes_[10] |= 1;  // RFC 9562, 6.10: the node is no network card's address.
  return id;
}

ContactId ContactId::from_bytes(std::string_view bytes) {
  ContactId id;
  id.bytes_ = bytes;
  return id;
}

ContactId ContactId::parse(std::string_view text) {
  std::int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  if (std::to_string(number) == text) return of_number(number);
  if (text.size() == uuid_text_size) {
    try {
      const cql::Uuid uuid = boost::uuids::string_generator()(text.begin(), text.end());
      ContactId id;
      for (const std::size_t place : uuid_places) id.bytes_ += static_cast<char>(uuid.data[place]);
      return id;
    } catch (const std::runtime_error&) {
      // Refused below.
    }
  }
  throw Error(Failure::bad_id, "a contact's id is a decimal number or a UUID");
}

std::optional<std::int64_t> ContactId::number() const {
  if (bytes_.size() != sizeof(std::int64_t)) return std::nullopt;
  return cql::Reader(bytes_).number<std::int64_t>();
}

std::string ContactId::text() const {
  if (const auto key = number()) return std::to_string(*key);
  cql::Uuid uuid{};
  const std::string_view stored = cql::exactly(uuid_places.size(), bytes_);
  for (std::size_t i = 0; i < stored.size(); ++i) uuid.data[uuid_places[i]] = stored[i];
  return to_string(uuid);
}

std::optional<std::string> Contact::fault() const {
  std::array<std::size_t, fields.size()> sizes{};
  std::size_t total = 0;
  for (const auto& [field, name, is_list] : fields) {
    if (values[field].size() > longest_list)
      return fmt::format("{} has more than {} items", name, longest_list);
    for (const std::string& text : values[field]) {
      // PostgreSQL cannot hold a NUL, and every phase must take the same contacts.
      if (text.find('\0') != std::string::npos || !is_utf8(text))
        return fmt::format("{} must be UTF-8 without NUL", name);
      if (field == birthday && !is_date(text)) return "birthday must be a date, as YYYY-MM-DD";
      sizes[field] += text.size();
    }
    total += sizes[field];
  }
  if (total <= largest_contact) return std::nullopt;
  return fmt::format("{} is too long: the contact has {} bytes of text, and may have {}",
                     fields[std::ranges::max_element(sizes) - sizes.begin()].name, total, largest_contact);
}

std::string Contact::pack() const {
  std::string packed;
  cql::Writer out(packed);
  out.number<std::int64_t>(modified.time_since_epoch().count());
  for (const FieldInfo& info : fields) {
    for (const std::string& text : values[info.field]) {
      out.number<std::uint8_t>(info.field);
      out.string(text);
    }
  }
  return packed;
}

Contact Contact::unpack(ContactId id, std::string_view packed) {
  cql::Reader in(packed);
  Contact contact{std::move(id), cql::Timestamp(std::chrono::milliseconds(in.number<std::int64_t>()))};
  while (!in.rest().empty()) {
    const auto field = in.number<std::uint8_t>();
    contact.values.at(field).emplace_back(in.string());
  }
  return contact;
}

std::string Contact::etag() const {
  return to_hex(Digest::of(pack()).view().substr(0, 12));
}

bool is_user_name(std::string_view user) {
  return !user.empty() && user.size() <= longest_user_name && is_utf8(user) &&
         std::ranges::none_of(user, absl::ascii_iscntrl);
}

}  // namespace onehop::store::contacts
