#include "onehop/http/routes/series/routes.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/http/routes/lists.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/http/routes/series/output.hpp"
#include "onehop/http/routes/series/prometheus.hpp"
#include "onehop/http/routes/series/times.hpp"

namespace onehop::http {
namespace {

using namespace store::series;

constexpr std::size_t largest_body = 64 << 20;
constexpr std::size_t largest_read_request = 1 << 20;
constexpr std::size_t most_bytes_inline = 512 * 1024;  // More are parsed or written on another thread.
constexpr std::size_t bytes_per_point = 64;            // of text that would take as long
constexpr std::string_view label_prefix = "label.";

template <class Work, class Result = std::invoke_result_t<Work>>
Task<Result> compute(const SeriesStore& store, std::size_t bytes, Work work) {
  return async::offload_if(bytes > most_bytes_inline, store.database().instance.cpu_pool.get_executor(),
                           std::move(work));
}

bool header_has(const Exchange& exchange, std::string_view name, std::string_view text) {
  return exchange.header(name).value_or("").find(text) != std::string_view::npos;
}

std::vector<Label> labels_in_query(const Exchange& exchange) {
  std::vector<Label> labels;
  for (const Field& field : exchange.query()) {
    if (field.name.starts_with(label_prefix))
      labels.push_back({field.name.substr(label_prefix.size()), field.value});
  }
  return labels;
}

Selector selector_of(const Exchange& exchange) {
  Selector selector{{name_label, Matcher::Test::equal, exchange.path("name")}};
  for (const Label& label : labels_in_query(exchange))
    selector.emplace_back(label.name, Matcher::Test::equal, label.value);
  return selector;
}

Range range_of(const Exchange& exchange, Time now) {
  const auto bound = [&](std::string_view name, Time otherwise) {
    const auto text = exchange.query(name);
    try {
      return text ? std::clamp(parse_query_time(*text, now), all_time.from, all_time.to) : otherwise;
    } catch (const std::invalid_argument& error) {
      throw Problem(400, "bad-time", fmt::format("{}: the time '{:.64}' {}", name, *text, error.what()));
    }
  };
  const Range range{bound("from", all_time.from), bound("to", all_time.to)};
  if (range.from > range.to) throw Problem(400, "bad-range", "'from' is after 'to'");
  return range;
}

std::optional<Tier> tier_named(std::string_view resolution) {
  if (const auto* tier = std::ranges::find(tiers, resolution, &Tier::name); tier != tiers.end()) return *tier;
  if (resolution == "raw" || resolution == "auto") return std::nullopt;
  throw Problem(400, "bad-resolution", "resolution must be raw, 1h, 6h, 24h or auto");
}

Task<> store_and_reply(SeriesStore& store, Exchange& exchange, const Batch& batch) {
  co_await store.write(batch);
  co_await exchange.reply(200, "application/json", fmt::format("{{\"points\":{}}}\n", batch.points()));
}

Task<> post_json(SeriesStore& store, Exchange& exchange) {
  std::string body = co_await exchange.read_all(largest_body);
  Batch batch = store.new_batch();
  co_await compute(store, body.size(), [&] { parse_json_points(std::move(body), batch); });
  co_await store_and_reply(store, exchange, batch);
}

Task<> post_csv(SeriesStore& store, Exchange& exchange) {
  std::string body = co_await exchange.read_all(largest_body);
  std::vector<Label> labels = labels_in_query(exchange);
  Batch batch = store.new_batch();
  co_await compute(store, body.size() * 8, [&] {  // Dates take longer than numbers.
    batch.add(exchange.path("name"), labels,
              parse_csv_points(std::exchange(body, {}), exchange.query("tz").value_or("UTC"), batch));
  });
  co_await store_and_reply(store, exchange, batch);
}

Task<> get(SeriesStore& store, Exchange& exchange) {
  const Range range = range_of(exchange, store.now());
  const std::string_view resolution = exchange.query("resolution").value_or("auto");
  const std::optional<Tier> tier = tier_named(resolution);
  std::vector<Series> series = co_await store.find(selector_of(exchange));
  const Answer answer = co_await (resolution == "auto" ? store.read_for_chart(std::move(series), range)
                                                       : store.read(std::move(series), range, tier));

  const bool csv = header_has(exchange, "Accept", "text/csv");
  std::string body = co_await compute(store, count_points(answer) * bytes_per_point,
                                      [&] { return csv ? answer_as_csv(answer) : answer_as_json(answer); });
  exchange.add_header("Vary", "Accept");
  co_await exchange.reply(200, csv ? "text/csv; charset=utf-8" : "application/json", std::move(body));
}

Task<> list(SeriesStore& store, Exchange& exchange) {
  const auto page = co_await store.list(page_request(exchange));
  co_await reply_page(exchange, page, [](const Series& series) { return describe_series(series.key); });
}

Task<> erase(SeriesStore& store, Exchange& exchange) {
  std::vector<Series> series = co_await store.find(selector_of(exchange));
  if (series.size() > 1 && exchange.query("all") != "true") {
    throw Problem(
        409, "several-series",
        fmt::format("{} series match: name more labels, or add all=true to delete them all", series.size()));
  }
  co_await store.erase(std::move(series));
  co_await exchange.reply(204);
}

void count_dropped(store::Stats& stats, const prometheus::Dropped& dropped) {
  for (const auto& [kind, count] : {std::pair("histogram", dropped.histograms),
                                    {"exemplar", dropped.exemplars},
                                    {"invalid_sample", dropped.invalid_samples}}) {
    stats.counter("series_dropped_total", "What remote write received and did not store.",
                  {{"kind", kind}}) += count;
  }
}

Task<> remote_write(SeriesStore& store, Exchange& exchange) {
  // A 2.0 body would pass for an empty one of 1.0.
  if (header_has(exchange, "Content-Type", "io.prometheus.write.v2") ||
      exchange.header("Content-Encoding").value_or("snappy") != "snappy") {
    throw Problem(415, "unsupported-remote-write", "only remote write 1.0 with Snappy is taken");
  }
  const std::string body = co_await exchange.read_all(largest_body);
  Batch batch = store.new_batch();
  const prometheus::Dropped dropped = co_await compute(store, prometheus::plain_size(body, largest_body),
                                                       [&] { return prometheus::parse_write(body, batch); });
  co_await store.write(batch);
  count_dropped(store.database().stats, dropped);
  if (dropped.invalid_samples > 0) {
    throw Problem(400, "bad-samples",
                  fmt::format("{} samples were stored and {} refused; the first is in {}", batch.points(),
                              dropped.invalid_samples, dropped.first_fault));
  }
  co_await exchange.reply(204);
}

Task<> remote_read(SeriesStore& store, Exchange& exchange) {
  const std::string body = co_await exchange.read_all(largest_read_request);
  prometheus::plain_size(body, largest_read_request);
  // Even a short pattern can take long to compile.
  const auto queries = co_await async::offload(store.database().instance.cpu_pool.get_executor(),
                                               [&] { return prometheus::parse_read(body); });
  std::vector<Answer> answers;
  std::size_t points = 0;
  for (const prometheus::Query& query : queries) {
    std::vector<Series> series = co_await store.find(query.selector);
    answers.push_back(co_await store.read(std::move(series), query.range, std::nullopt, points));
    points += count_points(answers.back());
  }
  std::string reply =
      co_await compute(store, points * bytes_per_point, [&] { return prometheus::read_response(answers); });
  exchange.add_header("Content-Encoding", "snappy");
  co_await exchange.reply(200, "application/x-protobuf", std::move(reply));
}

}  // namespace

void add_series_routes(Router& router, SeriesStore& store) {
  const auto add = router.adder(Area::series, store);
  add({"POST", "/api/v1/write", Role::write}, remote_write);
  add({"POST", "/api/v1/read", Role::read}, remote_read);
  add({"POST", "/v1/series", Role::write}, post_json);
  add({"GET", "/v1/series", Role::read, {"limit", "cursor"}}, list);
  add({"POST", "/v1/series/{name}", Role::write, {"label.*", "tz"}}, post_csv);
  add({"GET", "/v1/series/{name}", Role::read, {"label.*", "from", "to", "resolution"}}, get);
  add({"DELETE", "/v1/series/{name}", Role::write, {"label.*", "all"}}, erase);
  count_dropped(store.database().stats, {});
}

}  // namespace onehop::http
