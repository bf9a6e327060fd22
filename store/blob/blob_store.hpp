#pragma once

#include "onehop/store/blob/listing.hpp"
#include "onehop/store/blob/transfer.hpp"
#include "onehop/store/deletion.hpp"

namespace onehop::store {

// Throws Error unless it is 64 lower-case hexadecimal digits.
Digest parse_blob_id(std::string_view hex);

// Blobs, named by their content, in buckets. One thread's; a view must stay valid until its task ends.
class BlobStore {
 public:
  BlobStore(Database& database, const BlobOptions& options) : database_(database), options_(options) {}

  // If `expected` is given and the bytes hash to something else, it throws and nothing becomes visible.
  Task<BlobEntry> put(std::string_view bucket, Source source, std::optional<Digest> expected = {});

  Task<std::optional<BlobRecord>> find(std::string_view bucket, const Digest& id);
  // The range must lie within the blob.
  Download download(BlobRecord record, std::uint64_t offset, std::uint64_t length) {
    return {database_, chunks_, options_, std::move(record), offset, length};
  }

  Task<> erase(std::string_view bucket, Digest id);
  Task<> erase_all(std::string_view bucket);

  // In order of id.
  Task<Page<BlobEntry>> list(std::string bucket, PageRequest request);
  // Those that hold a blob.
  Task<Page<std::string>> list_buckets(PageRequest request);

 private:
  Task<> erase_listed(Deletion& deletion, std::string_view bucket, Buckets::Depth depth);
  Task<> erase_entries(Deletion& deletion, std::string_view bucket, Buckets::Depth depth,
                       std::span<const BlobEntry> entries);
  Task<std::vector<BlobEntry>> existing(std::string_view bucket, std::vector<BlobEntry> entries);
  Task<bool> is_occupied(std::string bucket);

  Database& database_;
  BlobOptions options_;
  ContentTable blobs_{database_, "blobs", {.deletable = true, .small_rows = true}};
  Chunks chunks_{database_};
  Buckets buckets_{database_};
  Listing listing_{database_};
  DeleteTables deletes_{database_};

  struct Existence {
    std::string_view key;
    net::WriteTime written;
  };
  Query<Existence(std::vector<std::string>)> select_existing_{
      database_, "SELECT key, writetime(data) FROM $.blobs WHERE key IN ?"};
};

}  // namespace onehop::store
