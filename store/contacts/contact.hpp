#pragma once

#include <array>
#include <vector>

#include "onehop/proto_v4/scalars.hpp"

namespace onehop::store::contacts {

// A contact keeps its id for good: the key of its SQL row in 8 bytes, or else a time UUID in 16. The UUID's
// time comes first, so that ids sort by age.
class ContactId {
 public:
  ContactId() = default;  // sorts before every id
  static ContactId of_number(std::int64_t number);
  static ContactId generate(std::chrono::sys_time<std::chrono::microseconds> time);
  static ContactId from_bytes(std::string_view bytes);
  // Throws Error.
  static ContactId parse(std::string_view text);

  std::optional<std::int64_t> number() const;
  std::string text() const;
  const std::string& bytes() const { return bytes_; }
  auto operator<=>(const ContactId&) const = default;

 private:
  std::string bytes_;
};

// Stored by number, so a new one goes last.
enum Field : std::uint8_t {
  first_name,
  middle_name,
  last_name,
  birthday,
  address,
  gender,
  avatar,
  linked_user,
  phones,
  emails,
  profiles,
};

struct FieldInfo {
  Field field;
  std::string_view name;
  bool is_list = false;
};

inline constexpr std::array<FieldInfo, 11> fields{{{first_name, "first_name"},
                                                   {middle_name, "middle_name"},
                                                   {last_name, "last_name"},
                                                   {birthday, "birthday"},
                                                   {address, "address"},
                                                   {gender, "gender"},
                                                   {avatar, "avatar"},
                                                   {linked_user, "linked_user"},
                                                   {phones, "phones", true},
                                                   {emails, "emails", true},
                                                   {profiles, "profiles", true}}};

inline constexpr std::size_t largest_contact = 16 << 10;  // all its text together
inline constexpr std::size_t longest_list = 50;

// What a field holds: nothing if it is absent, and at most one text unless it is a list.
using Values = std::vector<std::string>;

struct Contact {
  ContactId id{};
  cql::Timestamp modified{};
  std::array<Values, fields.size()> values{};

  Values& operator[](Field field) { return values[field]; }
  const Values& operator[](Field field) const { return values[field]; }
  bool operator==(const Contact&) const = default;

  // Why it cannot be stored, starting with the field's name.
  std::optional<std::string> fault() const;

  // All but the id.
  std::string pack() const;
  static Contact unpack(ContactId id, std::string_view packed);

  // Changes whenever the contact does, whichever store it came from.
  std::string etag() const;
};

bool is_user_name(std::string_view user);

}  // namespace onehop::store::contacts

template <>
struct onehop::cql::Codec<onehop::store::contacts::ContactId> : Accepts<TypeId::blob> {
  using ContactId = store::contacts::ContactId;
  static void encode(Writer& out, const ContactId& id) { out.raw(id.bytes()); }
  static ContactId decode(std::string_view bytes) { return ContactId::from_bytes(bytes); }
};
