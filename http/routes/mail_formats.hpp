// How mail is written in requests and replies.
#pragma once

#include <boost/json/value.hpp>

#include "onehop/store/mail/mail_store.hpp"

namespace onehop::http {

boost::json::value mailbox_json(const store::mail::Mailbox& mailbox);
boost::json::value message_json(const store::mail::Message& message);
boost::json::value batch_json(std::span<const std::string_view> ids,
                              std::span<const std::optional<store::mail::Message>> found);
boost::json::value body_json(const store::mail::Body& body);

// RFC 3339, or epoch milliseconds. Throws a Problem otherwise.
net::WriteTime parse_received(std::string_view text);

std::string content_type(const store::mail::Attachment& attachment);
// RFC 6266. Always "attachment", so that a browser saves the bytes and does not show them.
std::string content_disposition(const store::mail::OptionalText& name);

}  // namespace onehop::http
