#include "onehop/http/routes/indexes.hpp"

#include "onehop/async/offload.hpp"
#include "onehop/http/routes/indexes_json.hpp"
#include "onehop/http/routes/lists.hpp"

namespace onehop::http {
namespace {

using namespace store::indexes;

constexpr std::string_view json_type = "application/json";
// The largest batch in base64, with room for its punctuation.
constexpr std::size_t largest_body = largest_batch * 3 / 2;

Range range_of(const Exchange& exchange) {
  Range range;
  for (const auto& [name, narrow] : {std::pair{"start", &Range::from},
                                     {"after", &Range::after},
                                     {"end", &Range::before},
                                     {"prefix", &Range::with_prefix}}) {
    const std::string_view key = exchange.query(name).value_or("");
    if (key.size() > longest_key)
      throw Problem(400, "bad-key", fmt::format("{} has more than {} bytes", name, longest_key));
    if (!key.empty()) (range.*narrow)(key);
  }
  const std::string_view reverse = exchange.query("reverse").value_or("");
  range.reverse = reverse == "true";
  if (!range.reverse && reverse != "false" && !reverse.empty())
    throw Problem(400, "bad-direction", "reverse must be true or false");
  return range;
}

Task<> create(IndexStore& indexes, Exchange& exchange) {
  const std::string_view name = exchange.path("index");
  const bool created = co_await indexes.create(name);
  co_await exchange.reply_json(created ? 201 : 200, boost::json::object{{"name", name}});
}

Task<> describe(IndexStore& indexes, Exchange& exchange) {
  const IndexPtr index = co_await indexes.open(exchange.path("index"));
  const boost::json::object measured{{"pairs", index->size.pairs}, {"bytes", index->size.bytes}};
  co_await exchange.reply_json(
      200,
      boost::json::object{{"name", index->name}, {"table", index->home.table()}, {"measured", measured}});
}

Task<> drop(IndexStore& indexes, Exchange& exchange) {
  co_await indexes.drop(exchange.path("index"));
  co_await exchange.reply(204);
}

Task<> list(IndexStore& indexes, Exchange& exchange) {
  const auto page = co_await indexes.list(page_request(exchange));
  co_await reply_page(exchange, page,
                      [](const std::string& name) { return boost::json::object{{"name", name}}; });
}

Task<> get(IndexStore& indexes, Exchange& exchange) {
  std::optional<Bytes> value = co_await indexes.get(exchange.path("index"), exchange.path("key"));
  if (!value) co_return exchange.begin(Problem(404, "no-such-key", "the index has no such key"));
  co_await exchange.reply(200, "application/octet-stream", std::move(*value));
}

Task<> put(IndexStore& indexes, Exchange& exchange) {
  const std::string value = co_await exchange.read_all(longest_value);
  const Change change{exchange.path("key"), value};
  co_await indexes.apply(exchange.path("index"), {&change, 1});
  co_await exchange.reply(204);
}

Task<> erase(IndexStore& indexes, Exchange& exchange) {
  const Change change{exchange.path("key"), std::nullopt};
  co_await indexes.apply(exchange.path("index"), {&change, 1});
  co_await exchange.reply(204);
}

Task<> refuse_empty_key(IndexStore& /*indexes*/, Exchange& /*exchange*/) {
  throw Problem(400, "bad-key", fmt::format("the key has 0 bytes, and must have 1 to {}", longest_key));
}

Task<> next(IndexStore& indexes, Exchange& exchange) {
  const auto page = co_await indexes.scan(exchange.path("index"), range_of(exchange), page_request(exchange));
  co_await exchange.reply(200, json_type, pairs_json(page));
}

Task<> get_many(IndexStore& indexes, Exchange& exchange) {
  IndexBodyReader reader;
  const auto keys = reader.keys(JsonField(co_await read_json(exchange, largest_body)));
  const auto lookups = co_await indexes.get_all(exchange.path("index"), keys);
  std::size_t size = 0;
  for (const Pairs::Lookup& lookup : lookups) size += lookup.value ? lookup.value->size() : 0;
  Bytes body = co_await async::offload_if(size > largest_page, indexes.cpu_pool(),
                                          [&lookups] { return lookups_json(lookups); });
  co_await exchange.reply(200, json_type, std::move(body));
}

Task<> batch(IndexStore& indexes, Exchange& exchange) {
  IndexBodyReader reader;
  const auto changes = reader.changes(JsonField(co_await read_json(exchange, largest_body)));
  co_await indexes.apply(exchange.path("index"), changes);
  co_await exchange.reply(204);
}

}  // namespace

void add_index_routes(Router& router, IndexStore& indexes) {
  const auto add = router.adder(Area::indexes, indexes);
  add({"GET", "/v1/indexes/{index}/keys/{key}", Role::read}, get);
  add({"PUT", "/v1/indexes/{index}/keys/{key}", Role::write}, put);
  add({"DELETE", "/v1/indexes/{index}/keys/{key}", Role::write}, erase);
  add({"GET",
       "/v1/indexes/{index}/keys",
       Role::read,
       {"start", "after", "end", "prefix", "reverse", "limit", "cursor"}},
      next);
  add({"POST", "/v1/indexes/{index}/get", Role::read}, get_many);
  add({"POST", "/v1/indexes/{index}/batch", Role::write}, batch);
  add({"PUT", "/v1/indexes/{index}", Role::write}, create);
  add({"GET", "/v1/indexes/{index}", Role::read}, describe);
  add({"DELETE", "/v1/indexes/{index}", Role::write}, drop);
  add({"GET", "/v1/indexes", Role::read, {"limit", "cursor"}}, list);
  add({"GET", "/v1/indexes/{index}/keys/", Role::read}, refuse_empty_key);
  add({"PUT", "/v1/indexes/{index}/keys/", Role::write}, refuse_empty_key);
  add({"DELETE", "/v1/indexes/{index}/keys/", Role::write}, refuse_empty_key);
}

}  // namespace onehop::http
