#include "onehop/store/mail/gmime.hpp"

#include <atomic>
#include <mutex>
#include <shared_mutex>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <gmime/gmime.h>

namespace onehop::store::mail {
namespace {

constexpr std::size_t longest_token = 127;
constexpr std::size_t longest_name = 1000;
// GMime recurses at each colon of an address field, without a limit of its own.
constexpr std::ptrdiff_t most_groups = 2000;
constexpr std::size_t bytes_between_purges = 1 << 20;

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};
template <class T, auto Release = g_object_unref>
using Owned = std::unique_ptr<T, Releaser<Release>>;

// GMime keeps every charset name that it meets, made up or not. So its table is emptied now and then, while
// no thread is using it. `text` is where the caller's names may stand.
std::shared_lock<std::shared_mutex> use_gmime(std::string_view text = {}) {
  static std::once_flag once;
  static std::shared_mutex table;
  static std::atomic<std::size_t> bytes_seen = 0;
  std::call_once(once, g_mime_init);
  bytes_seen += text.size();
  if (bytes_seen > bytes_between_purges) {
    const std::lock_guard alone(table);
    g_mime_charset_map_shutdown();
    g_mime_charset_map_init();
    bytes_seen = 0;
  }
  return std::shared_lock(table);
}

std::string valid_utf8(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return Owned<char, g_free>(g_utf8_make_valid(text.data(), std::ssize(text))).get();
}

OptionalText text_of(const char* text, std::size_t longest = std::string_view::npos) {
  if (text == nullptr || *text == '\0') return std::nullopt;
  return valid_utf8(std::string_view(text).substr(0, longest));
}

// In lower case, if it may stand in an HTTP header without quotes.
OptionalText token_of(const char* text) {
  const std::string_view token = text == nullptr ? "" : text;
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("!#$&^_.+-").find(c) != std::string_view::npos;
  };
  if (token.empty() || token.size() > longest_token || !std::ranges::all_of(token, allowed))
    return std::nullopt;
  return absl::AsciiStrToLower(text);
}

void add_addresses(InternetAddressList* list, std::vector<Address>& addresses) {
  for (int i = 0; list != nullptr && i < internet_address_list_length(list); ++i) {
    InternetAddress* address = internet_address_list_get_address(list, i);
    if (INTERNET_ADDRESS_IS_GROUP(address)) {
      add_addresses(internet_address_group_get_members(INTERNET_ADDRESS_GROUP(address)), addresses);
    } else {
      addresses.push_back(
          {text_of(internet_address_get_name(address)),
           text_of(internet_address_mailbox_get_addr(INTERNET_ADDRESS_MAILBOX(address))).value_or("")});
    }
  }
}

std::vector<Address> addresses_in(GMimeObject* part, const char* field) {
  std::vector<Address> addresses;
  GMimeHeaderList* headers = g_mime_object_get_header_list(part);
  for (int i = 0; i < g_mime_header_list_get_count(headers); ++i) {
    GMimeHeader* header = g_mime_header_list_get_header_at(headers, i);
    if (!absl::EqualsIgnoreCase(g_mime_header_get_name(header), field)) continue;
    if (std::ranges::count(std::string_view(g_mime_header_get_raw_value(header)), ':') > most_groups)
      continue;
    const Owned<InternetAddressList> list(
        internet_address_list_parse(nullptr, g_mime_header_get_raw_value(header)));
    add_addresses(list.get(), addresses);
  }
  return addresses;
}

Envelope envelope_of(GMimeObject* part) {
  Envelope envelope{.subject = text_of(g_mime_object_get_header(part, "Subject")),
                    .from = addresses_in(part, "From"),
                    .to = addresses_in(part, "To"),
                    .cc = addresses_in(part, "Cc"),
                    .date{},
                    .message_id{}};
  if (const char* field = g_mime_object_get_header(part, "Date")) {
    if (const Owned<GDateTime, g_date_time_unref> date{g_mime_utils_header_decode_date(field)})
      envelope.date = cql::Timestamp(std::chrono::seconds(g_date_time_to_unix(date.get())));
  }
  if (const char* field = g_mime_object_get_header(part, "Message-ID"))
    envelope.message_id = text_of(Owned<char, g_free>(g_mime_utils_decode_message_id(field)).get());
  return envelope;
}

OptionalText type_of(GMimeObject* part) {
  if (!text_of(g_mime_object_get_header(part, "Content-Type"))) return std::nullopt;
  GMimeContentType* type = g_mime_object_get_content_type(part);
  const OptionalText major = token_of(g_mime_content_type_get_media_type(type));
  const OptionalText minor = token_of(g_mime_content_type_get_media_subtype(type));
  return major && minor ? *major + '/' + *minor : "application/octet-stream";
}

std::string encoding_of(GMimeObject* part) {
  const char* field = g_mime_object_get_header(part, "Content-Transfer-Encoding");
  switch (const auto encoding = g_mime_content_encoding_from_string(field == nullptr ? "" : field)) {
    case GMIME_CONTENT_ENCODING_BASE64:
    case GMIME_CONTENT_ENCODING_QUOTEDPRINTABLE:
    case GMIME_CONTENT_ENCODING_UUENCODE: return g_mime_content_encoding_to_string(encoding);
    default: return {};
  }
}

Owned<GMimeStream> stream_of(std::string_view bytes) {
  return Owned<GMimeStream>(g_mime_stream_mem_new_with_buffer(bytes.data(), bytes.size()));
}

std::string_view bytes_in(GMimeStream* memory) {
  const GByteArray* bytes = g_mime_stream_mem_get_byte_array(GMIME_STREAM_MEM(memory));
  return bytes->len == 0 ? "" : std::string_view(reinterpret_cast<const char*>(bytes->data), bytes->len);
}

// Nothing if the charset is unknown. Bytes that mean nothing in it are dropped.
OptionalText convert(std::string_view text, const char* charset) {
  const auto use = use_gmime(charset);
  const Owned<GMimeStream> converted = stream_of("");
  const Owned<GMimeFilter> filter(g_mime_filter_charset_new(charset, "UTF-8"));
  if (!filter) return std::nullopt;
  const Owned<GMimeStream> filtered(g_mime_stream_filter_new(converted.get()));
  g_mime_stream_filter_add(GMIME_STREAM_FILTER(filtered.get()), filter.get());
  g_mime_stream_write(filtered.get(), text.data(), text.size());
  g_mime_stream_flush(filtered.get());
  return valid_utf8(bytes_in(converted.get()));
}

bool is_utf8(std::string_view text) {
  return g_utf8_validate_len(text.data(), text.size(), nullptr) != 0;
}

}  // namespace

PartHeader parse_header(std::string_view header, Envelope* envelope) {
  const auto use = use_gmime(header);
  const Owned<GMimeParser> parser(
      g_mime_parser_new_with_stream(stream_of(std::string(header) + "\n\n").get()));
  const Owned<GMimeObject> owner(g_mime_parser_construct_part(parser.get(), nullptr));
  GMimeObject* part = owner.get();
  if (part == nullptr) return {};
  if (envelope != nullptr) *envelope = envelope_of(part);

  const char* boundary = g_mime_object_get_content_type_parameter(part, "boundary");
  const char* name = g_mime_object_get_content_disposition_parameter(part, "filename");
  if (name == nullptr) name = g_mime_object_get_content_type_parameter(part, "name");
  return {.type = type_of(part),
          .charset = token_of(g_mime_object_get_content_type_parameter(part, "charset")),
          .boundary = boundary == nullptr ? OptionalText() : boundary,
          .encoding = encoding_of(part),
          .disposition = token_of(g_mime_object_get_disposition(part)).value_or(""),
          .name = text_of(name, longest_name),
          .cid = text_of(g_mime_object_get_content_id(part), longest_name)};
}

std::string decode_transfer(std::string_view encoded, const std::string& encoding) {
  if (encoding.empty() || encoded.empty()) return std::string(encoded);
  const auto use = use_gmime();
  const Owned<GMimeDataWrapper> wrapper(g_mime_data_wrapper_new_with_stream(
      stream_of(encoded).get(), g_mime_content_encoding_from_string(encoding.c_str())));
  const Owned<GMimeStream> decoded(g_mime_stream_mem_new());
  g_mime_data_wrapper_write_to_stream(wrapper.get(), decoded.get());
  return std::string(bytes_in(decoded.get()));
}

std::string to_utf8(std::string_view text, const OptionalText& charset) {
  if (text.empty()) return {};
  if (charset == "utf-8") return valid_utf8(text);
  // Mail that says it is ASCII often is not.
  if (charset && charset != "us-ascii") {
    if (OptionalText converted = convert(text, charset->c_str())) return std::move(*converted);
  }
  return is_utf8(text) ? std::string(text) : convert(text, "windows-1252").value_or(valid_utf8(text));
}

bool is_plain_text(std::string_view text) {
  return std::ranges::none_of(text, absl::ascii_iscntrl) && is_utf8(text);
}

}  // namespace onehop::store::mail
