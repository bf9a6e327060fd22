#pragma once

#include "onehop/http/router.hpp"
#include "onehop/store/mail/mail_store.hpp"

namespace onehop::http {

void add_mail_routes(Router& router, store::mail::MailStore& mail);

}  // namespace onehop::http
