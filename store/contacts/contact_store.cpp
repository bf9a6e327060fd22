#include "onehop/store/contacts/contact_store.hpp"

#include "onehop/async/future.hpp"
#include "onehop/store/contacts/matching.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store::contacts {
namespace {

constexpr std::size_t items_per_page = 250;  // of changes or matches, which may make 4 MiB
constexpr std::size_t identifiers_per_page = 2000;

// A list's name in its cursors. No user's name holds a control character.
std::string list_name(const std::string& user, std::string_view list) {
  return fmt::format("{}\n{}\n", user, list);
}

Position start_of(const std::string& list, const PageRequest& request) {
  return request.cursor ? Cursor::decode(list, *request.cursor).position.value_or(Position()) : Position();
}

[[noreturn]] void refuse_expired() {
  throw Error(Failure::sync_expired,
              "the changes since then are no longer kept: sync afresh, without `since`");
}

// The normalised identifiers of each contact, for as many as make a page.
std::vector<std::set<std::string>> identifiers_of(const std::vector<Contact>& contacts,
                                                  const std::string& region) {
  std::vector<std::set<std::string>> all;
  for (std::size_t count = 0; all.size() < contacts.size() && count < identifiers_per_page;) {
    const Contact& contact = contacts[all.size()];
    std::set<std::string>& own = all.emplace_back();
    for (const Field field : {phones, emails}) {
      for (const std::string& text : contact[field]) {
        if (auto identifier = normalise(text, region)) own.insert(std::move(*identifier));
        ++count;
      }
    }
  }
  return all;
}

}  // namespace

// As a Future, so that a client who hangs up cannot stop it between its commit and its rows.
Task<std::vector<Edit>> ContactStore::write(const std::string& user, const Request& request) {
  const async::Future<std::vector<Edit>> writing(database_.session.executor(),
                                                 turns_.run(user, stores_.write(user, request)));
  co_return co_await writing.get();
}

Task<> ContactStore::erase_user(std::string user) {
  Request request{.everything = true, .revise = [](const Contact&) { return std::nullopt; }};
  for (;;) {
    const std::vector<Edit> erased = co_await write(user, request);
    if (erased.empty()) break;
    request.cleared = erased.back().latest().id;
  }
  co_await stores_.journal().forget_last_write(user);
  co_await users_.erase(user);
}

Task<std::vector<Contact>> ContactStore::create(std::string user, std::vector<Contact> contacts) {
  for (std::size_t i = 0; i < contacts.size(); ++i) {
    if (const auto fault = contacts[i].fault())
      throw Error(Failure::bad_contact, contacts.size() == 1 ? *fault : fmt::format("[{}].{}", i, *fault));
  }
  std::vector<Contact> created;
  for (Edit& edit : co_await write(user, {.additions = contacts})) created.push_back(std::move(*edit.after));
  co_return created;
}

Task<std::optional<Contact>> ContactStore::get(std::string user, ContactId id) {
  Source& source = *co_await stores_.source();
  co_return co_await source.get(user, id);
}

Task<std::optional<Edit>> ContactStore::revise(std::string user, ContactId id, Request::Revise revise) {
  const auto checked = [&revise](const Contact& before) {
    std::optional<Contact> after = revise(before);
    if (const auto fault = after ? after->fault() : std::nullopt) throw Error(Failure::bad_contact, *fault);
    return after;
  };
  std::vector<Edit> edits = co_await write(user, {.target = id, .revise = checked});
  co_return edits.empty() ? std::nullopt : std::optional(std::move(edits.front()));
}

Task<std::string> ContactStore::region_of(const std::string& user) const {
  co_return (co_await users_.get(user)).value_or(User()).region;
}

Task<Page<Contact>> ContactStore::list(std::string user, Filter filter, PageRequest request) {
  const bool may_be_national = !filter.identifier.empty() && filter.identifier.find('@') == std::string::npos;
  const Search search(filter, may_be_national ? co_await region_of(user) : std::string());
  const std::string name = list_name(user, lookup_tables[static_cast<std::size_t>(search.lookup())]);
  Source& source = *co_await stores_.source();
  Slice slice = co_await source.list(user, search, start_of(name, request), request.limit);
  Page<Contact> page{std::move(slice.contacts)};
  if (slice.next) page.next = Cursor{slice.next}.encode(name);
  co_return page;
}

Task<Feed> ContactStore::changes(std::string user, PageRequest request) {
  const std::string name = list_name(user, "changes");
  const net::WriteTime now = database_.session.timestamps().now();
  Source& source = *co_await stores_.source();
  // The head is read before the contacts, so what changes while they are listed comes afterwards.
  Cursor cursor = request.cursor ? Cursor::decode(name, *request.cursor)
                                 : Cursor{Position(), co_await source.head(user), now};
  if (cursor.issued < floor<net::WriteTime::duration>(now - stores_.options().change_retention))
    refuse_expired();

  Feed feed;
  bool more = false;
  if (cursor.position) {
    Slice slice = co_await source.list(user, Search(), *cursor.position, request.limit);
    for (Contact& contact : slice.contacts) feed.page.items.push_back({contact.id, std::move(contact)});
    cursor.position = slice.next;
    more = slice.next || (request.cursor && (co_await source.head(user)).sequence > cursor.seen.sequence);
  } else {
    more = co_await read_changes(source, user, cursor, request.limit, feed.page.items);
    if (!more) cursor.issued = now;
  }
  feed.since = cursor.encode(name);
  if (more) feed.page.next = feed.since;
  co_return feed;
}

// Advances the cursor, and tells whether there is more.
Task<bool> ContactStore::read_changes(Source& source, const std::string& user, Cursor& cursor,
                                      std::size_t limit, std::vector<FeedItem>& items) {
  const Head head = co_await source.head(user);
  // SQL may have told of a change that is still on its way here. After the cut-over, such a cursor can only
  // be from before a backup was restored.
  if (head.sequence < cursor.seen.sequence && co_await stores_.phase() == Phase::cassandra) refuse_expired();
  if (head.sequence <= cursor.seen.sequence) co_return false;

  const auto changes = co_await source.changes(user, cursor.seen, head, std::min(limit, items_per_page));
  if (changes.empty()) refuse_expired();
  std::vector<ContactId> ids;
  for (const Change& change : changes) {
    if (change.sequence != cursor.seen.sequence + 1) refuse_expired();
    cursor.seen = {change.sequence, change.time};
    if (std::ranges::find(ids, change.id) == ids.end()) ids.push_back(change.id);
  }
  for (const ContactId& id : ids) items.push_back({id, std::nullopt});
  for (Contact& contact : co_await source.get_all(user, ids))
    std::ranges::find(items, contact.id, &FeedItem::id)->contact = std::move(contact);
  co_return cursor.seen.sequence < head.sequence;
}

// A position's key is here the first user to list for its contact.
Task<Page<Match>> ContactStore::matches(std::string user, PageRequest request) {
  const std::string name = list_name(user, "matches");
  const Position from = start_of(name, request);
  const std::string region = co_await region_of(user);
  Source& source = *co_await stores_.source();
  const Slice slice = co_await source.list(user, Search(), {"", from.id},
                                           std::clamp<std::size_t>(request.limit * 5, 50, 1000));
  const auto identifiers =
      co_await async::offload(cpu_pool(), [&] { return identifiers_of(slice.contacts, region); });

  std::set<std::string> asked;
  for (const auto& own : identifiers) asked.insert(own.begin(), own.end());
  const Users::Owners owners = co_await users_.owners(std::move(asked));

  Page<Match> page;
  for (std::size_t i = 0; i < slice.contacts.size(); ++i) {
    const Contact& contact = slice.contacts[i];
    const auto end_before = [&](const std::string& owner) {
      page.next = Cursor{Position{owner, contact.id}}.encode(name);
      return std::move(page);
    };
    if (i == identifiers.size()) co_return end_before("");
    std::set<std::string> users;
    for (const std::string& identifier : identifiers[i]) {
      if (const auto found = owners.find(identifier); found != owners.end())
        users.insert(found->second.begin(), found->second.end());
    }
    for (const std::string& owner : users) {
      if (contact.id == from.id && owner < from.key) continue;
      if (page.items.size() == std::min(request.limit, items_per_page)) co_return end_before(owner);
      page.items.push_back({contact, owner});
    }
  }
  if (slice.next) page.next = Cursor{slice.next}.encode(name);
  co_return page;
}

}  // namespace onehop::store::contacts
