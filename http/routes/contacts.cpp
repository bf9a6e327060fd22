#include "onehop/http/routes/contacts.hpp"

#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "onehop/http/etag.hpp"
#include "onehop/http/routes/contacts_json.hpp"
#include "onehop/http/routes/lists.hpp"

namespace onehop::http {
namespace {

using namespace store::contacts;

constexpr std::size_t largest_import_body = 4 << 20;
constexpr std::size_t largest_body = 1 << 20;

std::string user_in(const Exchange& exchange) {
  if (is_user_name(exchange.path("user"))) return std::string(exchange.path("user"));
  throw Problem(400, "bad-name", "a user's name is 1 to 255 bytes of UTF-8, without control characters");
}

ContactId id_in(const Exchange& exchange) {
  return ContactId::parse(exchange.path("id"));
}

Problem no_such_contact() {
  return {404, "no-such-contact", "the user has no such contact"};
}

// RFC 9110, 13.1.1. `contact` is null if there is none.
void check_if_match(std::optional<std::string_view> tags, const Contact* contact) {
  if (!tags || (contact != nullptr && etag_list_matches(*tags, contact->etag(), Comparison::strong))) return;
  throw Problem(412, "precondition-failed", "the contact is not the one that If-Match names");
}

void add_etag(Exchange& exchange, const Contact& contact) {
  exchange.add_header("ETag", fmt::format(R"("{}")", contact.etag()));
}

Task<> put_user(ContactStore& store, Exchange& exchange) {
  const std::string name = user_in(exchange);
  const User user = user_of(JsonField(co_await read_json(exchange, largest_body)));
  const bool created = co_await store.users().put(name, user);
  co_await exchange.reply_json(created ? 201 : 200, user_json(name, user));
}

Task<> get_user(ContactStore& store, Exchange& exchange) {
  const std::string name = user_in(exchange);
  const std::optional<User> user = co_await store.users().get(name);
  if (!user) throw Problem(404, "no-such-user", "no such user is registered");
  co_await exchange.reply_json(200, user_json(name, *user));
}

Task<> erase_user(ContactStore& store, Exchange& exchange) {
  co_await store.erase_user(user_in(exchange));
  co_await exchange.reply(204);
}

Task<> import_all(ContactStore& store, Exchange& exchange, std::string user, const boost::json::value& body) {
  std::vector<Contact> contacts = co_await async::offload(store.cpu_pool(), [&body] {
    const JsonField array(body);
    std::vector<Contact> all;
    for (const JsonField& item : array.items(largest_import))
      all.push_back(ContactPatch(item).applied_to({}));
    return all;
  });
  contacts = co_await store.create(std::move(user), std::move(contacts));
  std::string reply = co_await async::offload(store.cpu_pool(), [&contacts] {
    boost::json::object object;
    boost::json::array& items = object["items"].emplace_array();
    for (const Contact& contact : contacts) items.push_back(contact_json(contact));
    return boost::json::serialize(object) + '\n';
  });
  co_await exchange.reply(201, "application/json", std::move(reply));
}

Task<> create(ContactStore& store, Exchange& exchange) {
  const std::string user = user_in(exchange);
  const boost::json::value body = co_await read_json(exchange, largest_import_body);
  if (body.is_array()) co_return co_await import_all(store, exchange, user, body);
  const Contact contact =
      (co_await store.create(user, {ContactPatch(JsonField(body)).applied_to({})})).front();
  exchange.add_header(
      "Location", fmt::format("/v1/users/{}/contacts/{}",
                              boost::urls::encode(user, boost::urls::unreserved_chars), contact.id.text()));
  add_etag(exchange, contact);
  co_await exchange.reply_json(201, contact_json(contact));
}

Task<> get(ContactStore& store, Exchange& exchange) {
  const std::optional<Contact> contact = co_await store.get(user_in(exchange), id_in(exchange));
  if (!contact) co_return exchange.begin(no_such_contact());
  check_if_match(exchange.header("If-Match"), &*contact);
  add_etag(exchange, *contact);
  if (const auto tags = exchange.header("If-None-Match");
      tags && etag_list_matches(*tags, contact->etag(), Comparison::weak))
    co_return co_await exchange.reply(304);
  co_await exchange.reply_json(200, contact_json(*contact));
}

Task<> patch(ContactStore& store, Exchange& exchange) {
  const std::string user = user_in(exchange);
  const ContactId id = id_in(exchange);
  const ContactPatch changes{JsonField(co_await read_json(exchange, largest_body))};
  const auto edit =
      co_await store.revise(user, id, [&changes, tags = exchange.header("If-Match")](const Contact& contact) {
        check_if_match(tags, &contact);
        return changes.applied_to(contact);
      });
  if (!edit) throw no_such_contact();
  add_etag(exchange, *edit->after);
  co_await exchange.reply_json(200, contact_json(*edit->after));
}

Task<> erase(ContactStore& store, Exchange& exchange) {
  const auto tags = exchange.header("If-Match");
  const auto edit = co_await store.revise(user_in(exchange), id_in(exchange), [tags](const Contact& contact) {
    check_if_match(tags, &contact);
    return std::nullopt;
  });
  if (!edit) check_if_match(tags, nullptr);
  co_await exchange.reply(204);
}

Task<> list(ContactStore& store, Exchange& exchange) {
  const auto given = [&](std::string_view name) { return std::string(exchange.query(name).value_or("")); };
  const Filter filter{given("name"), given("identifier"), given("profile"), given("linked_user")};
  const auto page = co_await store.list(user_in(exchange), filter, page_request(exchange));
  co_await reply_page(exchange, page, contact_json);
}

Task<> changes(ContactStore& store, Exchange& exchange) {
  store::PageRequest request = page_request(exchange);
  if (const auto since = exchange.query("since"); !request.cursor && since && !since->empty())
    request.cursor = *since;
  co_await exchange.reply_json(200, feed_json(co_await store.changes(user_in(exchange), request)));
}

Task<> matches(ContactStore& store, Exchange& exchange) {
  const auto page = co_await store.matches(user_in(exchange), page_request(exchange));
  co_await reply_page(exchange, page, match_json);
}

}  // namespace

void add_contact_routes(Router& router, ContactStore& contacts) {
  const auto add = router.adder(Area::contacts, contacts);
  add({"GET", "/v1/users/{user}/contacts/{id}", Role::read}, get);
  add({"PATCH", "/v1/users/{user}/contacts/{id}", Role::write}, patch);
  add({"DELETE", "/v1/users/{user}/contacts/{id}", Role::write}, erase);
  add({"GET",
       "/v1/users/{user}/contacts",
       Role::read,
       {"name", "identifier", "profile", "linked_user", "limit", "cursor"}},
      list);
  add({"POST", "/v1/users/{user}/contacts", Role::write}, create);
  add({"GET", "/v1/users/{user}/changes", Role::read, {"since", "limit", "cursor"}}, changes);
  add({"GET", "/v1/users/{user}/matches", Role::read, {"limit", "cursor"}}, matches);
  add({"PUT", "/v1/users/{user}", Role::write}, put_user);
  add({"GET", "/v1/users/{user}", Role::read}, get_user);
  add({"DELETE", "/v1/users/{user}", Role::write}, erase_user);
}

}  // namespace onehop::http
