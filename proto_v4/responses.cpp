#include "onehop/proto_v4/responses.hpp"

#include <fmt/format.h>

namespace onehop::cql {
namespace {

using Message = decltype(Response::message);

enum class ResultKind : std::int32_t { nothing = 1, rows, set_keyspace, prepared, schema_change };

namespace metadata_flag {
constexpr std::int32_t one_table = 0x01;
constexpr std::int32_t more_pages = 0x02;
constexpr std::int32_t no_metadata = 0x04;
}  // namespace metadata_flag

// Cassandra's limits are 48 and 222. Each column repeats these names, so a longer one would multiply.
constexpr std::size_t max_table_name = 255;

std::optional<std::string> read_optional(Reader& in) {
  return std::optional<std::string>(in.cell());
}

std::vector<Column> read_columns(Reader& in, std::int32_t flags, std::size_t count) {
  std::string_view keyspace;
  std::string_view table;
  const auto read_table = [&] {
    keyspace = in.string();
    table = in.string();
    if (keyspace.size() > max_table_name || table.size() > max_table_name)
      throw Malformed("a name is too long");
  };

  const bool one_table = (flags & metadata_flag::one_table) != 0;
  if (one_table) read_table();
  std::vector<Column> columns;
  for (; count > 0; --count) {
    if (!one_table) read_table();
    columns.push_back(
        {std::string(keyspace), std::string(table), std::string(in.string()), read_data_type(in)});
  }
  return columns;
}

Page read_result_metadata(Reader& in) {
  const auto flags = in.number<std::int32_t>();
  Page page{.column_count = in.count(0)};
  if ((flags & metadata_flag::more_pages) != 0) {
    page.paging_state = read_optional(in);
    if (!page.paging_state) throw Malformed("a page has a successor but no paging state");
  }
  if ((flags & metadata_flag::no_metadata) == 0) page.columns = read_columns(in, flags, page.column_count);
  return page;
}

Page read_page(Reader& in, const Bytes& body) {
  Page page = read_result_metadata(in);
  page.row_count = in.count(4);
  page.cells = body.slice(in.rest());
  for (auto left = page.row_count * page.column_count; left > 0; --left) in.cell();
  return page;
}

Prepared read_prepared(Reader& in) {
  Prepared prepared;
  prepared.id = in.string();
  const auto flags = in.number<std::int32_t>();
  const std::size_t marker_count = in.count(4);
  for (auto left = in.count(2); left > 0; --left) {
    prepared.key_markers.push_back(in.number<std::uint16_t>());
    if (prepared.key_markers.back() >= marker_count) throw Malformed("a partition key names no marker");
  }
  prepared.markers = read_columns(in, flags, marker_count);
  prepared.columns = read_result_metadata(in).columns;
  return prepared;
}

SchemaChange read_schema_change(Reader& in) {
  SchemaChange change{std::string(in.string()), std::string(in.string()), std::string(in.string())};
  if (change.target != "KEYSPACE") change.name = in.string();
  if (change.target == "FUNCTION" || change.target == "AGGREGATE") change.argument_types = in.string_list();
  return change;
}

Message read_result(Reader& in, const Bytes& body) {
  switch (in.number<ResultKind>()) {
    case ResultKind::nothing: return Void{};
    case ResultKind::rows: return read_page(in, body);
    case ResultKind::set_keyspace: return SetKeyspace{std::string(in.string())};
    case ResultKind::prepared: return read_prepared(in);
    case ResultKind::schema_change: return read_schema_change(in);
  }
  throw Malformed("unknown kind of result");
}

Message read_event(Reader& in) {
  const std::string_view type = in.string();
  if (type == "SCHEMA_CHANGE") return read_schema_change(in);
  if (type != "TOPOLOGY_CHANGE" && type != "STATUS_CHANGE") throw Malformed("unknown kind of event");

  const std::string_view change = in.string();
  const std::string_view address = in.raw(in.number<std::uint8_t>());
  if (address.size() != 4 && address.size() != 16) throw Malformed("an address is neither IPv4 nor IPv6");
  return NodeChange{std::string(change), Codec<Inet>::decode(address), in.number<std::int32_t>()};
}

Supported read_supported(Reader& in) {
  Supported supported;
  for (auto left = in.number<std::uint16_t>(); left > 0; --left) {
    const std::string key(in.string());
    supported.options[key] = in.string_list();
  }
  return supported;
}

Message read_message(Opcode opcode, Reader& in, const Bytes& body) {
  switch (opcode) {
    case Opcode::result: return read_result(in, body);
    case Opcode::error: return read_server_error(in);
    case Opcode::event: return read_event(in);
    case Opcode::ready: return Ready{};
    case Opcode::supported: return read_supported(in);
    case Opcode::authenticate: return Authenticate{std::string(in.string())};
    case Opcode::auth_challenge: return AuthChallenge{read_optional(in)};
    case Opcode::auth_success: return AuthSuccess{read_optional(in)};
    default: throw Malformed(fmt::format("opcode {:#04x} is not a response", fmt::underlying(opcode)));
  }
}

}  // namespace

Response parse_response(Frame frame) {
  const auto has = [&](std::uint8_t flag) { return (frame.header.flags & flag) != 0; };
  if (has(frame_flag::compressed)) frame.body = decompress_body(frame.body);

  // These prefixes do not come in the order of their flags.
  Reader in(frame.body);
  Response response;
  if (has(frame_flag::tracing)) response.trace_id = Codec<Uuid>::decode(in.raw(Uuid::static_size()));
  if (has(frame_flag::warnings)) response.warnings = in.string_list();
  if (has(frame_flag::custom_payload)) {
    for (auto left = in.number<std::uint16_t>(); left > 0; --left) {
      const std::string_view key = in.string();
      response.custom_payload.emplace_back(key, read_optional(in));
    }
  }
  response.message = read_message(frame.header.opcode, in, frame.body);
  return response;
}

}  // namespace onehop::cql
