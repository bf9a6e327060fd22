// The rows of messages and attachments. Each is encoded as CQL encodes a tuple, so a later version may append
// optional fields to any of these.
#pragma once

#include "onehop/net/timestamps.hpp"
#include "onehop/proto_v4/composites.hpp"

namespace onehop::store::mail {

// A message's key is 16 random bytes, and an attachment's is its message's and then its number in 2 bytes.
// Clients see them in hexadecimal.
inline constexpr std::size_t message_key_size = 16;
inline constexpr std::size_t attachment_key_size = message_key_size + 2;

inline std::string attachment_key(std::string message, std::size_t number) {
  cql::Writer(message).number(static_cast<std::uint16_t>(number));
  return message;
}

using OptionalText = std::optional<std::string>;

struct Address {
  OptionalText name;
  std::string email;
};

// What a message's header says. All text here is UTF-8.
struct Envelope {
  OptionalText subject;
  std::vector<Address> from;
  std::vector<Address> to;
  std::vector<Address> cc;
  std::optional<cql::Timestamp> date;
  OptionalText message_id;
};

struct Attachment {
  OptionalText name;
  std::string type;  // Like the charset, it is safe in an HTTP header.
  OptionalText charset;
  OptionalText cid;
  bool is_inline = false;
  std::int64_t size = 0;
  std::int32_t content = 0;
};

// A range of one of a message's contents.
struct Extent {
  std::int32_t content = 0;
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

// A stretch of the raw message.
struct Segment {
  Extent source;
  std::int64_t raw_length = 0;
  // If the source was in base64: the content that says how its lines were laid out.
  std::optional<std::int32_t> layout{};
};

// A part of the message's text, as it was sent.
struct BodyPart {
  Extent source;
  std::string encoding;
  OptionalText charset;
  bool is_html = false;
};

struct MessageRecord {
  net::WriteTime received;
  std::int64_t size = 0;
  Envelope envelope;
  std::vector<Attachment> attachments;
  std::vector<BodyPart> body;
  std::vector<Segment> segments;
  std::vector<std::string> contents;  // each a BlobRecord
};

struct AttachmentRecord {
  Attachment attachment;
  std::string content;  // a BlobRecord
  std::string mailbox;  // that it was posted to, and is likely to be in
};

template <class Record>
std::string encode(const Record& record) {
  std::string bytes;
  cql::Writer out(bytes);
  cql::Codec<Record>::encode(out, record);
  return bytes;
}

template <class Record>
Record decode(std::string_view bytes) {
  return cql::Codec<Record>::decode(bytes);
}

template <class T, class... Candidates>
concept OneOf = (std::same_as<T, Candidates> || ...);

template <class T>
concept Stored =
    OneOf<T, Address, Envelope, Attachment, Extent, Segment, BodyPart, MessageRecord, AttachmentRecord>;

}  // namespace onehop::store::mail

template <onehop::store::mail::Stored Record>
struct onehop::cql::Codec<Record> : RecordCodec<Record> {};
