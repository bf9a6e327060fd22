#include "onehop/app/operator_routes.hpp"

#include <boost/json/parse.hpp>
#include <spdlog/spdlog.h>

#include "onehop/app/documents.hpp"
#include "onehop/base/utf8.hpp"

namespace onehop::app {
namespace {

using http::Exchange;
using Level = net::StatementLogSwitch::Level;

constexpr std::array<std::string_view, 3> level_names{"off", "statements", "trace"};
constexpr std::size_t largest_body = 1024;

Task<> health(Exchange& exchange) {
  return exchange.reply(200, "text/plain", std::string("ok\n"));
}

Task<> readiness(const Reporter& reporter, Exchange& exchange) {
  if (const std::string trouble = (co_await reporter()).trouble; !trouble.empty())
    throw http::Problem(503, "not-ready", "waiting for Cassandra: " + trouble);
  co_await exchange.reply(200, "text/plain", std::string("ready\n"));
}

Task<> metrics(const Reporter& reporter, Exchange& exchange) {
  co_await exchange.reply(200, "text/plain; version=0.0.4; charset=utf-8",
                          render_metrics(co_await reporter()));
}

Task<> cluster(const Reporter& reporter, Exchange& exchange) {
  co_await exchange.reply_json(200, describe_cluster(co_await reporter()));
}

Task<> status(const Config& config, const Reporter& reporter, Exchange& exchange) {
  co_await exchange.reply_json(200, describe_status(co_await reporter(), config.store.keyspace));
}

Task<> show_page(const StatusPage& page, Exchange& exchange) {
  exchange.add_header("Content-Security-Policy", page.policy);
  return exchange.reply(200, "text/html; charset=utf-8", page.html);
}

Task<> show_openapi(const Bytes& document, Exchange& exchange) {
  return exchange.reply(200, "application/json", document);
}

Task<> show_statement_log(const Config& config, Exchange& exchange) {
  const net::StatementLogSwitch& log = *config.cassandra.statement_log;
  return exchange.reply_json(200, {{"level", level_names.at(static_cast<std::size_t>(log.level.load()))},
                                   {"values", log.values.load()}});
}

std::pair<Level, bool> parse_statement_log(const std::string& body) {
  boost::json::error_code malformed;
  const boost::json::value document = boost::json::parse(without_bom(body), malformed);
  if (const auto* fields = document.if_object(); fields != nullptr && fields->contains("level")) {
    const auto level = std::ranges::find_if(
        level_names, [&](std::string_view name) { return fields->at("level") == boost::json::value(name); });
    const boost::json::value* values = fields->if_contains("values");
    if (level != level_names.end() &&
        (values != nullptr ? values->is_bool() && fields->size() == 2 : fields->size() == 1)) {
      return {static_cast<Level>(level - level_names.begin()), values != nullptr && values->get_bool()};
    }
  }
  throw http::Problem(
      400, "bad-setting",
      R"(send {"level": "off", "statements" or "trace"}, with "values": true to show bound values)");
}

Task<> switch_statement_log(const Config& config, Exchange& exchange) {
  const auto [level, values] = parse_statement_log(co_await exchange.read_all(largest_body));
  net::StatementLogSwitch& log = *config.cassandra.statement_log;
  log.values = values;
  log.level = level;
  spdlog::set_level(level == Level::off ? config.log.level : std::min(config.log.level, spdlog::level::info));
  co_await show_statement_log(config, exchange);
}

}  // namespace

http::Router operator_routes(const Config& config, const Reporter& reporter) {
  http::Router router;
  const auto add = std::bind_front(&http::Router::add, &router, http::Area::server);
  using http::Role, http::Route;
  add(Route("GET", "/healthz", Role::anyone), health);
  add(Route("GET", "/readyz", Role::anyone), std::bind_front(readiness, reporter));
  // The page holds no data. It asks for a token, and then uses the routes as any client does.
  add(Route("GET", "/", Role::anyone), std::bind_front(show_page, status_page()));
  add(Route("GET", "/openapi.json", Role::read), std::bind_front(show_openapi, openapi_document()));
  add(Route("GET", "/metrics", Role::read), std::bind_front(metrics, reporter));
  add(Route("GET", "/v1/status", Role::read), std::bind_front(status, std::cref(config), reporter));
  add(Route("GET", "/v1/cluster", Role::read), std::bind_front(cluster, reporter));
  add(Route("GET", "/v1/admin/statement-log", Role::admin),
      std::bind_front(show_statement_log, std::cref(config)));
  add(Route("PUT", "/v1/admin/statement-log", Role::admin),
      std::bind_front(switch_statement_log, std::cref(config)));
  return router;
}

}  // namespace onehop::app
