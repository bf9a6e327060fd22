#include "onehop/store/blob/buckets.hpp"

#include <absl/strings/ascii.h>

#include "onehop/store/error.hpp"

namespace onehop::store {
namespace {

constexpr std::size_t longest_name = 128;

// How long, and for how many buckets, a thread goes on using the depth that it has read.
constexpr Duration recent_for = std::chrono::seconds(60);
constexpr std::size_t most_recent = 20'000;

// One id in 32,768 is sampled, as one of 4,096 values. The listing deepens at about 260,000 ids and again at
// about 90 million, which keeps its partitions near 20 MB.
constexpr std::size_t samples_to_deepen[] = {8, 2048};

std::optional<std::int16_t> sample_of(const Digest& id) {
  cql::Reader in(id.view().substr(Digest::size / 2));
  if (in.number<std::uint16_t>() % 32768 != 1) return std::nullopt;
  return static_cast<std::int16_t>(in.number<std::uint16_t>() % 4096);
}

net::Token parse_cursor(const std::optional<std::string>& cursor) {
  if (!cursor) return std::numeric_limits<net::Token>::min();
  const std::optional<std::string> bytes = from_hex(*cursor);
  if (!bytes || bytes->size() != sizeof(net::Token)) {
    throw Error(Failure::bad_cursor, "the cursor is not one that a list of buckets gave");
  }
  return cql::Reader(*bytes).number<net::Token>();
}

}  // namespace

void check_bucket_name(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '@';
  };
  if (name.empty() || name.size() > longest_name || name.front() == '.' ||
      !std::ranges::all_of(name, allowed)) {
    throw Error(Failure::bad_name,
                "a bucket's name is 1 to 128 ASCII letters, digits and the signs - _ . @, and does not start "
                "with a dot");
  }
}

Task<std::optional<Buckets::Depth>> Buckets::depth(std::string_view bucket) const {
  const auto row = co_await select_(bucket).first();
  if (!row) co_return std::nullopt;
  co_return std::ranges::upper_bound(samples_to_deepen, std::get<0>(*row).size()) -
      std::begin(samples_to_deepen);
}

Task<Buckets::Depth> Buckets::admit(std::string_view bucket, const Digest& id) {
  if (const Instant now = Clock::now(); now > forget_recent_ || recent_.size() > most_recent) {
    recent_.clear();
    forget_recent_ = now + recent_for;
  }
  const std::string name(bucket);
  const std::optional<std::int16_t> sample = sample_of(id);
  if (const auto known = recent_.find(name); known != recent_.end() && !sample) co_return known->second;

  if (sample) co_await add_samples_({*sample}, bucket).run();
  const std::optional<Depth> found = co_await depth(bucket);
  if (!found) co_await insert_(bucket).run();
  co_return recent_[name] = found.value_or(0);
}

Task<Page<std::string>> Buckets::list(PageRequest request) const {
  Page<std::string> page;
  for (auto& [name] :
       co_await scan_(parse_cursor(request.cursor), static_cast<std::int32_t>(request.limit + 1)).rows()) {
    if (page.items.size() == request.limit) {
      page.next = fmt::format("{:016x}", static_cast<std::uint64_t>(net::token_of(page.items.back())));
    } else {
      page.items.push_back(std::move(name));
    }
  }
  co_return page;
}

}  // namespace onehop::store
