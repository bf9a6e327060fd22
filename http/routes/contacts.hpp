#pragma once

#include "onehop/http/router.hpp"
#include "onehop/store/contacts/contact_store.hpp"

namespace onehop::http {

void add_contact_routes(Router& router, store::contacts::ContactStore& contacts);

}  // namespace onehop::http
