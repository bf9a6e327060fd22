#pragma once

#include "onehop/http/routes/json.hpp"
#include "onehop/store/contacts/contact_store.hpp"

namespace onehop::http {

// A JSON merge patch (RFC 7396) of a contact. A new contact is a patch of an empty one.
class ContactPatch {
 public:
  explicit ContactPatch(const JsonField& body);
  store::contacts::Contact applied_to(store::contacts::Contact contact) const;

 private:
  std::vector<std::pair<store::contacts::Field, store::contacts::Values>> changes_;
};

store::contacts::User user_of(const JsonField& body);

boost::json::object user_json(std::string_view name, const store::contacts::User& user);
boost::json::object contact_json(const store::contacts::Contact& contact);
boost::json::object match_json(const store::contacts::Match& match);
boost::json::object feed_json(const store::contacts::Feed& feed);

}  // namespace onehop::http
