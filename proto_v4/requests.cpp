#include "onehop/proto_v4/requests.hpp"

#include <fmt/core.h>

namespace onehop::cql {
namespace {

namespace query_flag {
constexpr std::uint8_t values = 0x01;
constexpr std::uint8_t skip_metadata = 0x02;
constexpr std::uint8_t page_size = 0x04;
constexpr std::uint8_t paging_state = 0x08;
constexpr std::uint8_t serial = 0x10;
constexpr std::uint8_t timestamp = 0x20;
constexpr std::uint8_t value_names = 0x40;
}  // namespace query_flag

// In the order of Request::message's alternatives.
constexpr Opcode opcodes[] = {Opcode::startup,         Opcode::options, Opcode::auth_response,
                              Opcode::register_events, Opcode::query,   Opcode::prepare,
                              Opcode::execute,         Opcode::batch};
static_assert(std::size(opcodes) == std::variant_size_v<decltype(Request::message)>);

constexpr int flag_if(bool condition, std::uint8_t flag) {
  return condition ? flag : 0;
}

void write_values(Writer& out, const Values* values, std::span<const std::string> names = {}) {
  out.short_count(values != nullptr ? values->size() : 0);
  if (values == nullptr) return;
  if (names.empty()) return out.raw(values->bytes());

  if (names.size() != values->size()) throw std::invalid_argument("each value needs one name");
  Reader in(values->bytes());
  for (const std::string& name : names) {
    const std::string_view before = in.rest();
    in.cell();
    out.string(name);
    out.raw(before.substr(0, before.size() - in.rest().size()));
  }
}

// A batch ends with the same fields as a query, less those that it cannot have.
void write(Writer& out, const Parameters& parameters) {
  const Levels& levels = parameters.levels;
  const bool has_values = parameters.values != nullptr && parameters.values->size() > 0;
  out.number(levels.consistency);
  out.number(static_cast<std::uint8_t>(
      flag_if(has_values, query_flag::values) | flag_if(parameters.skip_metadata, query_flag::skip_metadata) |
      flag_if(parameters.page_size.has_value(), query_flag::page_size) |
      flag_if(parameters.paging_state.has_value(), query_flag::paging_state) |
      flag_if(levels.serial.has_value(), query_flag::serial) |
      flag_if(levels.timestamp.has_value(), query_flag::timestamp) |
      flag_if(!parameters.value_names.empty(), query_flag::value_names)));
  if (has_values) write_values(out, parameters.values, parameters.value_names);
  if (parameters.page_size) out.number(*parameters.page_size);
  if (parameters.paging_state) out.cell(parameters.paging_state);
  if (levels.serial) out.number(*levels.serial);
  if (levels.timestamp) out.number(*levels.timestamp);
}

void write(Writer& out, const Startup& startup) {
  out.short_count(startup.options.size());
  for (const auto& [key, value] : startup.options) {
    out.string(key);
    out.string(value);
  }
}

void write(Writer& /*out*/, const Options& /*options*/) {}

void write(Writer& out, const AuthResponse& response) {
  out.cell(response.token);
}

void write(Writer& out, const Register& registration) {
  out.short_count(registration.events.size());
  for (const std::string& event : registration.events) out.string(event);
}

void write(Writer& out, const Query& query) {
  out.cell(query.text);
  write(out, query.parameters);
}

void write(Writer& out, const Prepare& prepare) {
  out.cell(prepare.text);
}

void write(Writer& out, const Execute& execute) {
  out.string(execute.id);
  write(out, execute.parameters);
}

void write(Writer& out, const Batch& batch) {
  out.number(batch.type);
  out.short_count(batch.entries.size());
  for (const Batch::Entry& entry : batch.entries) {
    out.number<std::uint8_t>(entry.prepared);
    entry.prepared ? out.string(entry.id_or_text) : out.cell(entry.id_or_text);
    write_values(out, entry.values);
  }
  write(out, Parameters{batch.levels});
}

void write(Writer& out, const CustomPayload& payload) {
  out.short_count(payload.size());
  for (const auto& [key, value] : payload) {
    out.string(key);
    out.cell(value);
  }
}

void write_frame(Writer& out, StreamId stream, const Request& request) {
  out.number(request_version);
  out.number(
      static_cast<std::uint8_t>(flag_if(request.tracing, frame_flag::tracing) |
                                flag_if(request.custom_payload != nullptr, frame_flag::custom_payload)));
  out.number(stream);
  out.number(opcodes[request.message.index()]);
  out.sized([&] {
    if (request.custom_payload != nullptr) write(out, *request.custom_payload);
    std::visit([&](const auto& message) { write(out, message); }, request.message);
  });
}

}  // namespace

Cell Values::operator[](std::size_t index) const {
  Reader in(bytes_);
  for (; index > 0; --index) in.cell();
  return in.cell();
}

void append_frame(std::string& out, StreamId stream, const Request& request, bool lz4) {
  const std::size_t start = out.size();
  try {
    Writer writer(out);
    write_frame(writer, stream, request);
    if (const std::size_t size = out.size() - start; size > max_request_size) {
      throw TooLarge(
          fmt::format("a request of {} bytes is above Cassandra's limit of {}", size, max_request_size));
    }
  } catch (...) {
    out.resize(start);
    throw;
  }
  // STARTUP is what agrees on compression, so it cannot use it.
  if (lz4 && !std::holds_alternative<Startup>(request.message)) compress_frame(out, start);
}

std::string password_token(std::string_view user, std::string_view password) {
  return fmt::format("{0}{1}{0}{2}", '\0', user, password);
}

}  // namespace onehop::cql
