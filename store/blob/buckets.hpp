#pragma once

#include <unordered_map>

#include "onehop/store/database.hpp"
#include "onehop/store/digest.hpp"
#include "onehop/store/page.hpp"

namespace onehop::store {

// Throws Error unless it can be the name of a bucket.
void check_bucket_name(std::string_view name);

// A row for each bucket that has ever held a blob, with a sample of its ids that tells how large it has
// grown. The sample only grows, so whoever reads it finds a depth at least as great as any that was written
// at.
class Buckets {
 public:
  // How many bytes of an id choose its partition of the listing: 0, 1 or 2.
  using Depth = std::size_t;

  explicit Buckets(Database& database) : database_(database) {}

  // Nothing if the bucket has never held a blob.
  Task<std::optional<Depth>> depth(std::string_view bucket) const;

  // Makes sure that the bucket is known, and gives the depth to list `id` at. It rarely needs a request.
  Task<Depth> admit(std::string_view bucket, const Digest& id);

  // Including buckets that are empty by now, in an order that means nothing.
  Task<Page<std::string>> list(PageRequest request) const;

 private:
  using Samples = std::vector<std::int16_t>;

  Database& database_;
  std::unordered_map<std::string, Depth> recent_;
  Instant forget_recent_;

  Query<std::tuple<Samples>(std::string_view)> select_{database_,
                                                       "SELECT samples FROM $.buckets WHERE name = ?"};
  Write<Samples, std::string_view> add_samples_{database_,
                                                "UPDATE $.buckets SET samples = samples + ? WHERE name = ?"};
  Write<std::string_view> insert_{database_, "INSERT INTO $.buckets (name) VALUES (?)"};
  Query<std::tuple<std::string>(net::Token, std::int32_t)> scan_{
      database_, "SELECT name FROM $.buckets WHERE token(name) > ? LIMIT ?"};
};

}  // namespace onehop::store
