#include "onehop/http/routes/mail.hpp"

#include <boost/json/serialize.hpp>

#include "onehop/async/offload.hpp"
#include "onehop/http/content.hpp"
#include "onehop/http/routes/json.hpp"
#include "onehop/http/routes/lists.hpp"
#include "onehop/http/routes/mail_formats.hpp"

namespace onehop::http {
namespace {

using namespace store::mail;
using User = std::string_view;

constexpr std::size_t largest_json = 1 << 20;
constexpr std::size_t most_members = 1000;
constexpr std::size_t most_ids = 1000;

// Rights change, so a proxy must not keep a reply, and a browser must ask again.
User acting_user(Exchange& exchange) {
  const auto user = exchange.header(user_header);
  if (!user) throw no_user();
  check_user(*user);
  exchange.add_header("Cache-Control", "private, no-cache");
  return *user;
}

std::vector<std::string> users_in(const JsonField& body, std::string_view name) {
  std::vector<std::string> users;
  if (const auto field = body.find(name)) {
    for (const JsonField& user : field->items(most_members)) users.emplace_back(user.text());
  }
  return users;
}

// For replies that may run to megabytes.
Task<> reply_from_pool(MailStore& mail, Exchange& exchange, std::function<boost::json::value()> make) {
  std::string text = co_await async::offload(mail.cpu_pool().get_executor(),
                                             [&] { return boost::json::serialize(make()) + '\n'; });
  co_await exchange.reply(200, "application/json", std::move(text));
}

Task<> put_mailbox(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  Members members;
  if (exchange.content_length() != 0) {
    const boost::json::value value = co_await read_json(exchange, largest_json);
    const JsonField body(value);
    body.allow_only({"readers", "writers"});
    members = {users_in(body, "readers"), users_in(body, "writers")};
  }
  const auto [mailbox, created] =
      co_await mail.put_mailbox(user, exchange.path("mailbox"), std::move(members));
  co_await exchange.reply_json(created ? 201 : 200, mailbox_json(mailbox));
}

Task<> get_mailbox(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await exchange.reply_json(200, mailbox_json(co_await mail.mailbox(user, exchange.path("mailbox"))));
}

Task<> erase_mailbox(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await mail.erase_mailbox(user, exchange.path("mailbox"));
  co_await exchange.reply(204);
}

Task<> list_mailboxes(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await reply_page(exchange, co_await mail.list_mailboxes(user, page_request(exchange)), mailbox_json);
}

Task<> post_message(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  std::optional<net::WriteTime> received;
  if (const auto text = exchange.query("received")) received = parse_received(*text);
  const store::Source body{std::bind_front(&Exchange::read_some, &exchange), exchange.content_length()};
  const Message message = co_await mail.post(user, exchange.path("mailbox"), body, received);
  exchange.add_header("Location", "/v1/messages/" + to_hex(message.key));
  co_await exchange.reply_json(201, message_json(message));
}

Task<> list_messages(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  const auto page = co_await mail.list(user, exchange.path("mailbox"), page_request(exchange));
  co_await reply_page(exchange, page, message_json);
}

Task<> file_message(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await mail.file(user, exchange.path("mailbox"), exchange.path("id"));
  co_await exchange.reply(204);
}

Task<> unfile_message(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await mail.unfile(user, exchange.path("mailbox"), exchange.path("id"));
  co_await exchange.reply(204);
}

Task<> get_message(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  co_await exchange.reply_json(200, message_json(co_await mail.message(user, exchange.path("id"))));
}

Task<> get_messages(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  const boost::json::value value = co_await read_json(exchange, largest_json);
  const JsonField body(value);
  body.allow_only({"ids"});
  const JsonField list = body["ids"];
  std::vector<std::string_view> ids;
  for (const JsonField& id : list.items(most_ids)) ids.push_back(id.text());

  const auto found = co_await mail.messages(user, ids);
  co_await reply_from_pool(mail, exchange, [&] { return batch_json(ids, found); });
}

Task<> get_body(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  const Message message = co_await mail.message(user, exchange.path("id"));
  MemoryShare share(mail.memory());
  Body body = co_await mail.contents().body(message.record, share);
  co_await reply_from_pool(mail, exchange, [&] { return body_json(std::exchange(body, {})); });
}

Task<> get_raw(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  const std::string_view id = exchange.path("id");
  const MessageRecord record = (co_await mail.message(user, id)).record;
  exchange.add_header("Content-Disposition", content_disposition(fmt::format("{}.eml", id)));
  const auto range = begin_content(exchange, {static_cast<std::uint64_t>(record.size), id, "message/rfc822"});
  if (!range) co_return;
  co_await mail.contents().copy_raw(record, static_cast<std::int64_t>(range->offset),
                                    static_cast<std::int64_t>(range->length),
                                    std::bind_front(&Exchange::write, &exchange));
}

Task<> get_attachment(MailStore& mail, Exchange& exchange) {
  const User user = acting_user(exchange);
  const std::string_view id = exchange.path("id");
  const AttachmentRecord record = co_await mail.attachment(user, id);
  const std::string type = content_type(record.attachment);
  exchange.add_header("Content-Disposition", content_disposition(record.attachment.name));
  const auto range = begin_content(exchange, {static_cast<std::uint64_t>(record.attachment.size), id, type});
  if (!range) co_return;
  store::Download download = mail.contents().download(record.content, range->offset, range->length);
  while (!download.finished()) co_await exchange.write(co_await download.next());
}

}  // namespace

void add_mail_routes(Router& router, MailStore& mail) {
  const auto add = router.adder(Area::mail, mail);
  add({"GET", "/v1/attachments/{id}", Role::read}, get_attachment);
  add({"POST", "/v1/messages/get", Role::read}, get_messages);
  add({"GET", "/v1/messages/{id}", Role::read}, get_message);
  add({"GET", "/v1/messages/{id}/raw", Role::read}, get_raw);
  add({"GET", "/v1/messages/{id}/body", Role::read}, get_body);
  add({"POST", "/v1/mailboxes/{mailbox}/messages", Role::write, {"received"}}, post_message);
  add({"GET", "/v1/mailboxes/{mailbox}/messages", Role::read, {"limit", "cursor"}}, list_messages);
  add({"PUT", "/v1/mailboxes/{mailbox}/messages/{id}", Role::write}, file_message);
  add({"DELETE", "/v1/mailboxes/{mailbox}/messages/{id}", Role::write}, unfile_message);
  add({"PUT", "/v1/mailboxes/{mailbox}", Role::write}, put_mailbox);
  add({"GET", "/v1/mailboxes/{mailbox}", Role::read}, get_mailbox);
  add({"DELETE", "/v1/mailboxes/{mailbox}", Role::write}, erase_mailbox);
  add({"GET", "/v1/mailboxes", Role::read, {"limit", "cursor"}}, list_mailboxes);
}

}  // namespace onehop::http
