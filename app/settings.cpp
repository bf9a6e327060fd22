#include "onehop/app/settings.hpp"

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "onehop/app/index_rules.hpp"
#include "onehop/base/bytes.hpp"
#include "onehop/store/blob/record.hpp"

namespace onehop::app {
namespace {

using namespace std::chrono_literals;

template <class... Args>
[[noreturn]] void must_be(fmt::format_string<Args...> what, Args&&... args) {
  throw std::invalid_argument("must be " + fmt::format(what, std::forward<Args>(args)...));
}

// A password such as 1234 is TOML too, but is meant as it was typed.
std::string text_of(const Value& value) {
  if (const auto* text = value.node.as_string()) return text->get();
  if (!value.typed) must_be("text in quotes");
  return *value.typed;
}

template <class Text>
Assign text(Text& target) {
  return [&target](const Value& value) { target = text_of(value); };
}

Assign flag(bool& target) {
  return [&target](const Value& value) {
    if (!value.node.is_boolean()) must_be("true or false");
    target = value.node.as_boolean()->get();
  };
}

Assign count(std::size_t& target, std::int64_t least, std::int64_t most) {
  return [=, &target](const Value& value) {
    const auto number = value.node.value_exact<std::int64_t>();
    if (!number || *number < least || *number > most) must_be("a whole number from {} to {}", least, most);
    target = *number;
  };
}

// `unit` is what the target counts in.
Assign size(std::uint64_t& target, std::uint64_t least, std::uint64_t most, std::uint64_t unit = 1) {
  return [=, &target](const Value& value) {
    const CLI::AsSizeValue to_bytes(/*kb_is_1000=*/true);  // rewrites the text, or says what is wrong with it
    const auto number = value.node.value_exact<std::int64_t>();
    std::string text = number ? std::to_string(*number) : value.node.value_or(std::string());
    std::uint64_t bytes = 0;
    if (!to_bytes(text).empty() || !absl::SimpleAtoi(text, &bytes) || bytes < least || bytes > most) {
      must_be(R"(a size such as "512MiB", from {} MiB to {} GiB)", least >> 20, most >> 30);
    }
    target = bytes / unit;
  };
}

Assign duration(Duration& target, Duration least, Duration most = 24h) {
  return [=, &target](const Value& value) {
    absl::Duration parsed;
    const bool zero = value.node.value_exact<std::int64_t>() == 0;  // which needs no unit
    if (!absl::ParseDuration(zero ? "0" : value.node.value_or(std::string()), &parsed) ||
        parsed < absl::FromChrono(least) || parsed > absl::FromChrono(most)) {
      must_be(R"(a time such as "500ms" or "2s", from {} to {})",
              absl::FormatDuration(absl::FromChrono(least)), absl::FormatDuration(absl::FromChrono(most)));
    }
    target = absl::ToChronoNanoseconds(parsed);
  };
}

Assign retention(std::optional<store::series::Time>& target) {
  return [&target](const Value& value) {
    const std::string given = value.node.value_or(std::string());
    if (given == "forever") return target.reset();
    int days = 0;
    if (!given.ends_with('d') || !absl::SimpleAtoi(given.substr(0, given.size() - 1), &days) || days < 1 ||
        days > 3650)
      must_be(R"("forever", or from "1d" to "3650d")");
    target = days * store::series::day;
  };
}

template <class Choice>
Assign choice(Choice& target, std::vector<std::pair<std::string, Choice>> choices) {
  return [&target, choices = std::move(choices)](const Value& value) {
    std::vector<std::string> names;
    for (const auto& [name, chosen] : choices) {
      if (absl::EqualsIgnoreCase(name, value.node.value_or(std::string()))) return void(target = chosen);
      names.push_back(name);
    }
    must_be("one of {}", fmt::join(names, ", "));
  };
}

// One name, or "" for the default.
Assign column(std::vector<std::string>& target) {
  return [&target](const Value& value) {
    const std::string name = text_of(value);
    target.assign(name.empty() ? 0 : 1, name);
  };
}

// An array, or one text with commas.
template <class Item, class Parse>
Assign list(std::vector<Item>& target, Parse parse) {
  return [&target, parse](const Value& value) {
    std::vector<std::string> items;
    if (const auto* array = value.node.as_array()) {
      for (const toml::node& item : *array) items.push_back(text_of({item}));
    } else {
      items = absl::StrSplit(text_of(value), absl::ByAnyChar(", "), absl::SkipEmpty());
      // Such as an unset shell variable. Going on would store the data somewhere else than was meant.
      if (items.empty()) must_be("one or more items, or [] for none");
    }
    target.clear();
    for (const std::string& item : items) target.push_back(parse(item));
  };
}

void must_be_tokens(const Value& value) {
  if (!value.node.is_table()) must_be("a table, such as `onehop token` prints");
}

// For the settings under auth.tokens.NAME.
Assign token(Config& config, void (*assign)(Token&, const Value&)) {
  return [&config, assign](const Value& value) {
    Token& named = config.tokens[value.name];
    named.grant.name = value.name;
    assign(named, value);
  };
}

// The error does not repeat the value, which may be the token itself.
void token_hash(Token& token, const Value& value) {
  token.hash = from_hex(text_of(value)).value_or("");
  if (token.hash.size() != sizeof(http::TokenHash))
    must_be("the SHA-256 of the token, in 64 hexadecimal digits");
}

void token_role(Token& token, const Value& value) {
  using http::Role;
  choice(token.grant.role, {{"read", Role::read}, {"write", Role::write}, {"admin", Role::admin}})(value);
}

void token_stores(Token& token, const Value& value) {
  std::vector<http::Area> areas;
  list(areas, [](std::string_view name) {
    const auto* found = std::ranges::find(http::area_names, name);
    if (found == http::area_names.end()) must_be("some of {}", fmt::join(http::area_names, ", "));
    return static_cast<http::Area>(found - http::area_names.begin());
  })(value);
  if (areas.empty()) must_be("one or more stores, or left out for all");
  token.grant.areas = {areas.begin(), areas.end()};
}

void token_user(Token& token, const Value& value) {
  token.grant.user = text_of(value);
  if (token.grant.user->empty()) must_be("a user's name, or left out for all users");
}

}  // namespace

std::map<std::string, Assign> settings_of(Config& config) {
  using cql::Consistency;
  constexpr std::uint64_t mib = 1 << 20;
  constexpr std::uint64_t tib = mib << 20;
  net::SessionOptions& cassandra = config.cassandra;
  net::ConnectionOptions& connection = cassandra.connection;
  auto& columns = config.contacts.sql.columns;
  return {
      {"server.listen", text(config.listen)},
      {"server.threads", count(config.store.threads, 1, 256)},
      {"server.cpu_threads", count(config.store.cpu_threads, 1, 256)},
      {"server.allowed_hosts", list(config.server.allowed_hosts, std::identity())},
      {"server.max_connections", count(config.server.max_connections, 1, 1'000'000)},
      {"server.max_requests", count(config.server.max_requests, 1, 1'000'000)},
      {"server.body_memory", size(config.server.body_memory, 0, tib)},
      {"server.header_timeout", duration(config.server.header_timeout, 1s)},
      {"server.idle_timeout", duration(config.server.idle_timeout, 1s)},
      {"server.stall_timeout", duration(config.server.stall_timeout, 1s)},
      {"server.stop_grace", duration(config.server.stop_grace, 0s)},
      {"server.tls.certificate_file", text(config.https.certificate_file)},
      {"server.tls.key_file", text(config.https.key_file)},

      {"auth.tokens", must_be_tokens},
      {"auth.tokens.*", token(config, [](Token&, const Value& value) { must_be_tokens(value); })},
      {"auth.tokens.*.sha256", token(config, token_hash)},
      {"auth.tokens.*.role", token(config, token_role)},
      {"auth.tokens.*.stores", token(config, token_stores)},
      {"auth.tokens.*.user", token(config, token_user)},

      {"cassandra.contact_points", list(cassandra.contact_points, net::Address::parse)},
      {"cassandra.keyspace", text(config.store.keyspace)},
      {"cassandra.local_dc", text(cassandra.local_dc)},
      {"cassandra.local_rack", text(cassandra.local_rack)},
      {"cassandra.user", text(connection.user)},
      {"cassandra.password", text(connection.password)},
      // A weaker level could not say "not found", nor see what another instance has written.
      {"cassandra.consistency", choice(cassandra.consistency, {{"LOCAL_QUORUM", Consistency::local_quorum},
                                                               {"QUORUM", Consistency::quorum},
                                                               {"EACH_QUORUM", Consistency::each_quorum},
                                                               {"ALL", Consistency::all}})},
      {"cassandra.optimistic_reads", flag(config.store.optimistic_reads)},
      {"cassandra.hedging", flag(cassandra.hedging)},
      {"cassandra.compression", choice(connection.lz4, {{"none", false}, {"lz4", true}})},
      {"cassandra.connections_per_node", count(cassandra.connections_per_node, 1, 16)},
      {"cassandra.connect_timeout", duration(connection.connect_timeout, 100ms)},
      {"cassandra.request_timeout", duration(cassandra.request_timeout, 100ms)},
      {"cassandra.clock_bound", duration(config.store.terms.clock_bound, 10ms, 10s)},
      {"cassandra.lease", duration(config.store.terms.lease, 100ms, 60s)},
      {"cassandra.tls.enabled", flag(connection.tls.enabled)},
      {"cassandra.tls.ca_file", text(connection.tls.ca_file)},
      {"cassandra.tls.certificate_file", text(connection.tls.certificate_file)},
      {"cassandra.tls.key_file", text(connection.tls.key_file)},
      {"cassandra.tls.server_name", text(connection.tls.server_name)},

      {"private_node.data_dir", text(config.private_node.directory)},
      {"private_node.heap", size(config.private_node.heap_mib, 256 * mib, tib, mib)},
      {"private_node.jars", text(config.private_node.jars)},
      {"private_node.java", text(config.private_node.java)},

      {"indexes.max_pairs", count(config.indexes.limit.pairs, 1, 100'000'000)},
      {"indexes.max_size", size(config.indexes.limit.bytes, mib, tib)},
      {"indexes.rules", index_rules(config.indexes.rules)},

      {"cache.size", size(config.store.cache_size, 0, tib)},
      {"blobs.max_size", size(config.blobs.max_size, 0, store::largest_possible_blob)},
      {"blobs.window", count(config.blobs.window, 1, 64)},

      {"mail.max_size", size(config.mail.max_size, 0, 1024 * mib)},
      {"mail.memory", size(config.mail.memory, 0, tib)},

      {"gc.interval", duration(config.gc.interval, 0s, 8760h)},
      {"gc.grace", duration(config.gc.grace, 0s, 8760h)},
      {"gc.rows_per_second", count(config.gc.rows_per_second, 0, 100'000'000)},
      {"gc.memory", size(config.gc.memory, mib, tib)},
      {"gc.longest_upload", duration(config.store.longest_upload, 1s, 96h)},

      {"series.seal_after", duration(config.series.seal_after, 0s)},
      {"series.max_backlog", count(config.series.max_backlog, 1000, 1'000'000'000)},
      {"series.max_query_points", count(config.series.max_query_points, 1, 100'000'000)},
      {"series.max_query_series", count(config.series.max_query_series, 1, 100'000)},
      {"series.retention.raw", retention(config.series.retention.raw)},
      {"series.retention.1h", retention(config.series.retention.rollups[0])},
      {"series.retention.6h", retention(config.series.retention.rollups[1])},
      {"series.retention.24h", retention(config.series.retention.rollups[2])},

      {"contacts.max_per_user", count(config.contacts.max_per_user, 1, 1'000'000)},
      {"contacts.change_retention", duration(config.contacts.change_retention, 1s, 87'600h)},
      {"contacts.sql.url", text(config.contacts.sql.url)},
      {"contacts.sql.table", text(config.contacts.sql.table)},
      {"contacts.sql.connections", count(config.contacts.sql.connections, 1, 64)},
      {"contacts.sql.columns.id", column(columns["id"])},
      {"contacts.sql.columns.user", column(columns["user"])},
      {"contacts.sql.columns.first_name", column(columns["first_name"])},
      {"contacts.sql.columns.middle_name", column(columns["middle_name"])},
      {"contacts.sql.columns.last_name", column(columns["last_name"])},
      {"contacts.sql.columns.birthday", column(columns["birthday"])},
      {"contacts.sql.columns.address", column(columns["address"])},
      {"contacts.sql.columns.gender", column(columns["gender"])},
      {"contacts.sql.columns.avatar", column(columns["avatar"])},
      {"contacts.sql.columns.linked_user", column(columns["linked_user"])},
      {"contacts.sql.columns.modified", column(columns["modified"])},
      {"contacts.sql.columns.phones", list(columns["phones"], std::identity())},
      {"contacts.sql.columns.emails", list(columns["emails"], std::identity())},
      {"contacts.sql.columns.profiles", list(columns["profiles"], std::identity())},

      {"log.level", choice(config.log.level, {{"debug", spdlog::level::debug},
                                              {"info", spdlog::level::info},
                                              {"warn", spdlog::level::warn},
                                              {"error", spdlog::level::err}})},
      {"log.format", choice(config.log.json, {{"text", false}, {"json", true}})},
      {"log.access", flag(config.log.access)},
  };
}

}  // namespace onehop::app
