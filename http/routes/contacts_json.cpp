#include "onehop/http/routes/contacts_json.hpp"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

namespace onehop::http {
namespace {

namespace json = boost::json;
using namespace store::contacts;

Values values_of(const std::optional<JsonField>& given, bool is_list) {
  Values values;
  if (!given || given->value().is_null()) return values;
  if (!is_list) return {std::string(given->text())};
  for (const JsonField& item : given->items(longest_list)) values.emplace_back(item.text());
  return values;
}

void add_list(json::object& object, std::string_view name, const Values& values) {
  if (!values.empty()) object[name] = json::array(values.begin(), values.end());
}

}  // namespace

ContactPatch::ContactPatch(const JsonField& body) {
  if (body.find("id")) body["id"].refuse("is set by the server");
  if (body.find("modified")) body["modified"].refuse("is set by the server");
  std::apply([&](const auto&... info) { body.allow_only({info.name...}); }, fields);
  for (const auto& [field, name, is_list] : fields) {
    if (const auto given = body.find(name)) changes_.emplace_back(field, values_of(given, is_list));
  }
}

Contact ContactPatch::applied_to(Contact contact) const {
  for (const auto& [field, values] : changes_) contact[field] = values;
  return contact;
}

User user_of(const JsonField& body) {
  body.allow_only({"region", "phones", "emails"});
  const Values region = values_of(body.find("region"), false);
  return {region.empty() ? "" : absl::AsciiStrToUpper(region.front()), values_of(body.find("phones"), true),
          values_of(body.find("emails"), true)};
}

json::object user_json(std::string_view name, const User& user) {
  json::object object{{"user", name}};
  if (!user.region.empty()) object["region"] = user.region;
  add_list(object, "phones", user.phones);
  add_list(object, "emails", user.emails);
  return object;
}

json::object contact_json(const Contact& contact) {
  json::object object(fields.size() + 2);
  object["id"] = contact.id.text();
  for (const auto& [field, name, is_list] : fields) {
    if (is_list) {
      add_list(object, name, contact[field]);
    } else if (!contact[field].empty()) {
      object[name] = contact[field].front();
    }
  }
  object["modified"] = absl::FormatTime("%E4Y-%m-%dT%H:%M:%E3SZ",
                                        absl::FromUnixMillis(contact.modified.time_since_epoch().count()),
                                        absl::UTCTimeZone());
  return object;
}

json::object match_json(const Match& match) {
  json::object object;
  object["contact"] = contact_json(match.contact);
  object["user"] = match.user;
  return object;
}

json::object feed_json(const Feed& feed) {
  json::array items;
  for (const auto& [id, contact] : feed.page.items) {
    json::object item{{"id", id.text()}, {"deleted", !contact}};
    if (contact) item["contact"] = contact_json(*contact);
    items.push_back(std::move(item));
  }
  json::object object;
  object["items"] = std::move(items);
  object["next"] = feed.page.next ? json::value(*feed.page.next) : nullptr;
  object["since"] = feed.since;
  return object;
}

}  // namespace onehop::http
