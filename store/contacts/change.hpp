// A write on its way from a request to the tables. Whichever store is primary puts a user's writes in one
// order: it numbers their changes without gaps, and gives each a timestamp above the last.
#pragma once

#include <bitset>
#include <functional>
#include <span>

#include "onehop/async/task.hpp"
#include "onehop/net/timestamps.hpp"
#include "onehop/store/contacts/search.hpp"

namespace onehop::store::contacts {

// One of the two may be missing.
struct Edit {
  std::optional<Contact> before{};
  std::optional<Contact> after{};

  const Contact& latest() const { return after ? *after : *before; }
};

// What a client wants of one user's contacts.
struct Request {
  // Gives what a contact becomes, or nothing to delete it. It may be called again, and on another thread.
  using Revise = std::function<std::optional<Contact>(const Contact&)>;

  std::span<const Contact> additions{};
  std::optional<ContactId> target{};
  bool everything = false;  // targets all contacts, though a writer may take only some at a time
  ContactId cleared{};      // With `everything`, a writer need not look at the ids up to this one.
  Revise revise{};

  // `found` are the targets as they are now. The additions have no ids yet.
  std::vector<Edit> edits(std::vector<Contact> found, net::WriteTime now) const;
  // Throws Error if the additions do not fit beside so many contacts.
  void check_room(std::size_t stored, std::size_t most) const;
};

// What to write to Cassandra for one contact.
struct Effect {
  enum class Extent { changed_fields, whole_row };
  static Effect of(const Edit& edit, Extent extent);

  std::optional<Contact> contact{};      // none deletes it
  std::bitset<fields.size()> written{};  // by field; the absent among them get a tombstone
  std::vector<LookupKey> stale{};        // rows to remove; never one that the contact is filed under

  std::string pack() const;
  static Effect unpack(const ContactId& id, std::string_view packed);
};

struct Change {
  std::int64_t sequence = 0;  // from 1; 0 is no news for the feed
  net::WriteTime time{};
  ContactId id{};
  std::optional<Effect> effect{};  // none if only the feed is to hear of it
  std::int64_t writer = 0;         // by which a writer can tell its own change
};

std::string pack(std::span<const Change> changes);
std::vector<Change> unpack_changes(std::string_view packed);

// A user's latest change, or none.
struct Head {
  std::int64_t sequence = 0;
  net::WriteTime time{};

  // Makes it the next one.
  Change advance(net::WriteTime now, ContactId id, std::optional<Effect> effect) {
    time = std::max(now, time + net::WriteTime::duration(1));
    return {++sequence, time, std::move(id), std::move(effect)};
  }
};

// Where contacts are read from.
class Source {
 public:
  virtual ~Source() = default;

  virtual Task<std::optional<Contact>> get(const std::string& user, const ContactId& id) = 0;
  // Those that exist, in any order.
  virtual Task<std::vector<Contact>> get_all(const std::string& user, std::span<const ContactId> ids) = 0;
  virtual Task<Slice> list(const std::string& user, const Search& search, Position from,
                           std::size_t limit) = 0;

  // Every change up to it shows in what is read afterwards.
  virtual Task<Head> head(const std::string& user) = 0;
  // The first of those in (after, until] that are still kept, without their effects.
  virtual Task<std::vector<Change>> changes(const std::string& user, Head after, Head until,
                                            std::size_t limit) = 0;
};

}  // namespace onehop::store::contacts
