#include "onehop/store/contacts/change.hpp"

#include <fmt/format.h>

#include "onehop/store/error.hpp"

namespace onehop::store::contacts {

std::vector<Edit> Request::edits(std::vector<Contact> found, net::WriteTime now) const {
  using std::chrono::milliseconds;
  std::vector<Edit> edits;
  for (const Contact& addition : additions)
    edits.push_back({std::nullopt, Contact{{}, floor<milliseconds>(now), addition.values}});
  for (Contact& before : found) {
    std::optional<Contact> after = revise(before);
    if (after && after != before)
      after->modified = std::max(floor<milliseconds>(now), before.modified + milliseconds(1));
    edits.push_back({std::move(before), std::move(after)});
  }
  return edits;
}

void Request::check_room(std::size_t stored, std::size_t most) const {
  if (additions.empty() || stored + additions.size() <= most) return;
  throw Error(Failure::too_many_contacts,
              fmt::format("the user has {} contacts, and may have at most {}", stored, most));
}

Effect Effect::of(const Edit& edit, Extent extent) {
  static const Contact blank;
  const Contact& before = edit.before ? *edit.before : blank;
  Effect effect{edit.after};
  if (edit.after) {
    for (const FieldInfo& info : fields) {
      const Values& values = (*edit.after)[info.field];
      effect.written[info.field] =
          values != before[info.field] || (extent == Extent::whole_row && !values.empty());
    }
  }
  if (edit.before) {
    // A removal would win the tie with a write of the same row.
    std::ranges::set_difference(keys_of(before), edit.after ? keys_of(*edit.after) : std::set<LookupKey>(),
                                std::back_inserter(effect.stale));
  }
  return effect;
}

std::string Effect::pack() const {
  std::string packed;
  cql::Writer out(packed);
  out.cell(contact ? cql::Cell(contact->pack()) : std::nullopt);
  out.number(static_cast<std::uint32_t>(written.to_ulong()));
  for (const auto& [lookup, key] : stale) {
    out.number(lookup);
    out.string(key);
  }
  return packed;
}

Effect Effect::unpack(const ContactId& id, std::string_view packed) {
  cql::Reader in(packed);
  Effect effect;
  if (const cql::Cell contact = in.cell()) effect.contact = Contact::unpack(id, *contact);
  effect.written = in.number<std::uint32_t>();
  while (!in.rest().empty()) effect.stale.push_back({in.number<Lookup>(), std::string(in.string())});
  return effect;
}

std::string pack(std::span<const Change> changes) {
  std::string packed;
  cql::Writer out(packed);
  for (const Change& change : changes) {
    out.number(change.sequence);
    out.number(change.time.time_since_epoch().count());
    out.number(change.writer);
    out.string(change.id.bytes());
    out.cell(change.effect.value().pack());
  }
  return packed;
}

std::vector<Change> unpack_changes(std::string_view packed) {
  std::vector<Change> changes;
  for (cql::Reader in(packed); !in.rest().empty();) {
    Change& change = changes.emplace_back();
    change.sequence = in.number<std::int64_t>();
    change.time = net::WriteTime(net::WriteTime::duration(in.number<std::int64_t>()));
    change.writer = in.number<std::int64_t>();
    change.id = ContactId::from_bytes(in.string());
    change.effect = Effect::unpack(change.id, in.cell().value());
  }
  return changes;
}

}  // namespace onehop::store::contacts
