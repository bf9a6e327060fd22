#include "onehop/store/blob/blob_store.hpp"

#include <set>

#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

constexpr std::size_t entries_per_step = 1000;
constexpr std::size_t steps_per_page = 300;  // bounds the work for a bucket that is large and nearly empty
constexpr std::size_t keys_per_check = 16;
constexpr std::size_t checks_at_once = 8;
constexpr std::size_t buckets_at_once = 32;

}  // namespace

Digest parse_blob_id(std::string_view hex) {
  if (const auto id = Digest::from_hex(hex)) return *id;
  throw Error(Failure::bad_id, "a blob's id is its SHA-256 in 64 lower-case hexadecimal digits");
}

Task<BlobEntry> BlobStore::put(std::string_view bucket, Source source, std::optional<Digest> expected) {
  check_bucket_name(bucket);
  Upload upload(database_, chunks_, options_);
  const Digest id = co_await upload.receive(std::move(source));
  if (expected && *expected != id) {
    throw Error(Failure::wrong_hash,
                fmt::format("the bytes hash to {}, not to {}", id.hex(), expected->hex()));
  }

  const BlobEntry entry{id, static_cast<std::int64_t>(upload.size())};
  const std::string key = blob_key(bucket, id);
  const net::WriteTime time = database_.write_time();
  co_await listing_.add(bucket, co_await buckets_.admit(bucket, id), entry, time);
  co_await upload.commit(blobs_.write(key, seal(key, co_await upload.finish()), time));
  co_return entry;
}

Task<std::optional<BlobRecord>> BlobStore::find(std::string_view bucket, const Digest& id) {
  check_bucket_name(bucket);
  const std::optional<Bytes> row = co_await blobs_.read(blob_key(bucket, id));
  co_return row ? std::optional(BlobRecord(*row)) : std::nullopt;
}

// Even what looks absent is deleted, because one replica may hold it.
Task<> BlobStore::erase(std::string_view bucket, Digest id) {
  check_bucket_name(bucket);
  const Buckets::Depth depth = (co_await buckets_.depth(bucket)).value_or(0);
  Deletion deletion(deletes_);
  const BlobEntry entry{id};
  co_await deletion.complete(erase_entries(deletion, bucket, depth, {&entry, 1}));
}

Task<> BlobStore::erase_all(std::string_view bucket) {
  check_bucket_name(bucket);
  const Buckets::Depth depth = (co_await buckets_.depth(bucket)).value_or(0);
  Deletion deletion(deletes_);
  co_await deletion.complete(erase_listed(deletion, bucket, depth));
}

// Even a step that finds nothing waits a lease: another DELETE may have unlisted a blob that is still cached.
Task<> BlobStore::erase_listed(Deletion& deletion, std::string_view bucket, Buckets::Depth depth) {
  for (Listing::Walk walk(listing_, std::string(bucket), depth, {}); !walk.finished();) {
    co_await erase_entries(deletion, bucket, depth, co_await walk.step(entries_per_step));
  }
}

Task<> BlobStore::erase_entries(Deletion& deletion, std::string_view bucket, Buckets::Depth depth,
                                std::span<const BlobEntry> entries) {
  std::vector<std::string> keys;
  for (const BlobEntry& entry : entries) keys.push_back(blob_key(bucket, entry.id));
  co_await deletion.erase(blobs_.name(), std::move(keys));
  co_await listing_.remove(bucket, depth, entries, deletion.time());
}

Task<Page<BlobEntry>> BlobStore::list(std::string bucket, PageRequest request) {
  check_bucket_name(bucket);
  const std::optional<Digest> after = request.cursor ? Digest::from_hex(*request.cursor) : Digest();
  if (!after) throw Error(Failure::bad_cursor, "the cursor is not one that a list of blobs gave");

  Page<BlobEntry> page;
  const std::optional<Buckets::Depth> depth = co_await buckets_.depth(bucket);
  if (!depth) co_return page;

  // One more than the limit is sought, to know whether the list goes on.
  Listing::Walk walk(listing_, bucket, *depth, *after);
  for (std::size_t step = 0; step < steps_per_page && !walk.finished() && page.items.size() <= request.limit;
       ++step) {
    const std::size_t wanted = std::max(request.limit + 1 - page.items.size(), step);
    for (const BlobEntry& entry : co_await existing(bucket, co_await walk.step(wanted)))
      page.items.push_back(entry);
  }
  if (page.items.size() > request.limit) {
    page.items.resize(request.limit);
    page.next = page.items.back().id.hex();
  } else if (!walk.finished()) {
    page.next = walk.position().hex();
  }
  co_return page;
}

// Drops the entries that an unfinished upload or delete has left without a blob.
Task<std::vector<BlobEntry>> BlobStore::existing(std::string_view bucket, std::vector<BlobEntry> entries) {
  const auto check = [&](std::span<BlobEntry> group) {
    std::vector<std::string> keys;
    for (const BlobEntry& entry : group) keys.push_back(blob_key(bucket, entry.id));
    return select_existing_(keys).rows({.token = net::token_of(keys.front())});
  };
  std::set<Digest> found;
  for (const auto& rows :
       co_await gather_groups(database_, checks_at_once, keys_per_check, std::span(entries), check)) {
    for (const Existence& row : rows) found.insert(Digest::from_bytes(row.key.substr(0, Digest::size)));
  }
  std::erase_if(entries, [&](const BlobEntry& entry) { return !found.contains(entry.id); });
  co_return entries;
}

Task<Page<std::string>> BlobStore::list_buckets(PageRequest request) {
  Page<std::string> known = co_await buckets_.list(std::move(request));
  const std::vector<bool> occupied =
      co_await gather(database_, buckets_at_once, known.items.size(),
                      [&](std::size_t i) { return is_occupied(known.items[i]); });
  Page<std::string> page{.next = known.next};
  for (std::size_t i = 0; i < occupied.size(); ++i) {
    if (occupied[i]) page.items.push_back(std::move(known.items[i]));
  }
  co_return page;
}

Task<bool> BlobStore::is_occupied(std::string bucket) {
  for (PageRequest request{.limit = 1};;) {
    const Page<BlobEntry> page = co_await list(bucket, request);
    if (!page.items.empty() || !page.next) co_return !page.items.empty();
    request.cursor = page.next;
  }
}

}  // namespace onehop::store
