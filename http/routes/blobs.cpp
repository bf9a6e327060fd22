#include "onehop/http/routes/blobs.hpp"

#include "onehop/http/content.hpp"
#include "onehop/http/routes/lists.hpp"

namespace onehop::http {
namespace {

using store::BlobStore;

boost::json::value to_json(const store::BlobEntry& blob) {
  return {{"id", blob.id.hex()}, {"size", blob.size}};
}

Task<> store_body(BlobStore& blobs, Exchange& exchange, std::optional<store::Digest> expected) {
  const std::string_view bucket = exchange.path("bucket");
  const store::Source body{std::bind_front(&Exchange::read_some, &exchange), exchange.content_length()};
  const store::BlobEntry blob = co_await blobs.put(bucket, body, expected);
  exchange.add_header("Location", fmt::format("/v1/blobs/{}/{}", bucket, blob.id.hex()));
  co_await exchange.reply_json(201, to_json(blob));
}

Task<> post(BlobStore& blobs, Exchange& exchange) {
  return store_body(blobs, exchange, std::nullopt);
}

Task<> put(BlobStore& blobs, Exchange& exchange) {
  return store_body(blobs, exchange, store::parse_blob_id(exchange.path("id")));
}

Task<> get(BlobStore& blobs, Exchange& exchange) {
  const std::string_view id = exchange.path("id");
  std::optional<store::BlobRecord> blob =
      co_await blobs.find(exchange.path("bucket"), store::parse_blob_id(id));
  if (!blob) co_return exchange.begin(Problem(404, "no-such-blob", "the bucket has no blob with this id"));

  const std::optional<ByteRange> range = begin_content(exchange, {blob->size(), id});
  if (!range) co_return;
  store::Download download = blobs.download(std::move(*blob), range->offset, range->length);
  while (!download.finished()) co_await exchange.write(co_await download.next());
}

Task<> erase(BlobStore& blobs, Exchange& exchange) {
  co_await blobs.erase(exchange.path("bucket"), store::parse_blob_id(exchange.path("id")));
  co_await exchange.reply(204);
}

Task<> erase_all(BlobStore& blobs, Exchange& exchange) {
  if (exchange.query("all") != "true") {
    throw Problem(400, "unconfirmed", "this would delete every blob in the bucket: add ?all=true to confirm");
  }
  co_await blobs.erase_all(exchange.path("bucket"));
  co_await exchange.reply(204);
}

Task<> list(BlobStore& blobs, Exchange& exchange) {
  const auto page = co_await blobs.list(std::string(exchange.path("bucket")), page_request(exchange));
  co_await reply_page(exchange, page, to_json);
}

Task<> list_buckets(BlobStore& blobs, Exchange& exchange) {
  const auto page = co_await blobs.list_buckets(page_request(exchange));
  co_await reply_page(exchange, page,
                      [](const std::string& name) { return boost::json::object{{"name", name}}; });
}

}  // namespace

void add_blob_routes(Router& router, BlobStore& blobs) {
  const auto add = router.adder(Area::blobs, blobs);
  add({"GET", "/v1/blobs/{bucket}/{id}", Role::read}, get);
  add({"PUT", "/v1/blobs/{bucket}/{id}", Role::write}, put);
  add({"DELETE", "/v1/blobs/{bucket}/{id}", Role::write}, erase);
  add({"POST", "/v1/blobs/{bucket}", Role::write}, post);
  add({"GET", "/v1/blobs/{bucket}", Role::read, {"limit", "cursor"}}, list);
  add({"DELETE", "/v1/blobs/{bucket}", Role::write, {"all"}}, erase_all);
  add({"GET", "/v1/blobs", Role::read, {"limit", "cursor"}}, list_buckets);
}

}  // namespace onehop::http
