#include "onehop/http/routes/mail_formats.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "onehop/http/problem.hpp"

namespace onehop::http {
namespace {

namespace json = boost::json;
using namespace store::mail;

json::value text_json(const OptionalText& text) {
  return text ? json::value(*text) : nullptr;
}

json::value time_json(net::WriteTime time) {
  const absl::Time moment = absl::FromUnixMicros(time.time_since_epoch().count());
  return json::value(absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*SZ", moment, absl::UTCTimeZone()));
}

json::array addresses_json(const std::vector<Address>& addresses) {
  json::array list;
  for (const auto& [name, email] : addresses)
    list.emplace_back(json::object{{"name", text_json(name)}, {"email", email}});
  return list;
}

json::array attachments_json(const Message& message) {
  json::array list;
  for (const Attachment& attachment : message.record.attachments) {
    list.emplace_back(json::object{{"id", to_hex(attachment_key(message.key, list.size()))},
                                   {"name", text_json(attachment.name)},
                                   {"type", attachment.type},
                                   {"size", attachment.size},
                                   {"inline", attachment.is_inline},
                                   {"cid", text_json(attachment.cid)}});
  }
  return list;
}

}  // namespace

json::value mailbox_json(const Mailbox& mailbox) {
  const std::string_view path = mailbox.id.path;
  const auto& [readers, writers] = mailbox.members;
  return json::object{{"id", path},
                      {"owner", owner_of(path)},
                      {"name", path.substr(owner_of(path).size() + 1)},
                      {"readers", json::array(readers.begin(), readers.end())},
                      {"writers", json::array(writers.begin(), writers.end())}};
}

json::value message_json(const Message& message) {
  const Envelope& envelope = message.record.envelope;
  return json::object{{"id", to_hex(message.key)},
                      {"size", message.record.size},
                      {"received", time_json(message.record.received)},
                      {"subject", text_json(envelope.subject)},
                      {"from", addresses_json(envelope.from)},
                      {"to", addresses_json(envelope.to)},
                      {"cc", addresses_json(envelope.cc)},
                      {"date", envelope.date ? time_json(*envelope.date) : nullptr},
                      {"message_id", text_json(envelope.message_id)},
                      {"attachments", attachments_json(message)}};
}

json::value batch_json(std::span<const std::string_view> ids, std::span<const std::optional<Message>> found) {
  json::array items;
  json::array not_found;
  for (std::size_t i = 0; i < ids.size(); ++i)
    found[i] ? items.emplace_back(message_json(*found[i])) : not_found.emplace_back(ids[i]);
  return json::object{{"items", std::move(items)}, {"not_found", std::move(not_found)}};
}

json::value body_json(const Body& body) {
  return json::object{{"text", text_json(body.text)}, {"html", text_json(body.html)}};
}

net::WriteTime parse_received(std::string_view text) {
  // A plus sign that was not escaped in the query has become a space.
  std::string spelled(text);
  std::ranges::replace(spelled, ' ', '+');
  absl::Time time = absl::InfinitePast();
  if (std::int64_t milliseconds = 0; absl::SimpleAtoi(spelled, &milliseconds)) {
    time = absl::FromUnixMillis(milliseconds);
  } else {
    absl::ParseTime(absl::RFC3339_full, spelled, &time, nullptr);
  }
  if (const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year(); year < 1 || year > 9999) {
    throw Problem(400, "bad-time",
                  "received must be a time such as 2024-05-01T12:00:00Z, or epoch milliseconds, in the years "
                  "1 to 9999");
  }
  return net::WriteTime(net::WriteTime::duration(absl::ToUnixMicros(time)));
}

std::string content_type(const Attachment& attachment) {
  return attachment.charset ? attachment.type + "; charset=" + *attachment.charset : attachment.type;
}

std::string content_disposition(const OptionalText& name) {
  if (!name) return "attachment";
  std::string safe = *name;
  std::ranges::replace_if(safe, [](char c) { return absl::ascii_iscntrl(c) || c == '/' || c == '\\'; }, '_');
  std::string ascii = safe;  // for clients that do not know filename*
  std::ranges::replace_if(
      ascii, [](char c) { return !absl::ascii_isprint(c) || c == '"' || c == '%' || c == ';'; }, '_');
  return fmt::format(R"(attachment; filename="{}"; filename*=UTF-8''{})", ascii,
                     boost::urls::encode(safe, boost::urls::unreserved_chars));
}

}  // namespace onehop::http
