#include "onehop/store/mail/row_limit.hpp"

#include <boost/uuid/uuid_io.hpp>
#include <fmt/format.h>

#include "onehop/store/digest.hpp"

namespace onehop::store::mail {

RowLimit::RowLimit(const Database& database, std::string_view table, std::string_view key,
                   std::string_view flag)
    : select_salt_(database, "SELECT incarnation FROM $.onehop_schema WHERE part = 0"),
      select_(database, fmt::format("SELECT generation FROM $.{} WHERE {} = ? AND path = ''", table, key)),
      insert_(database,
              fmt::format("UPDATE $.{} SET {} = false WHERE {} = ? AND path = '' AND generation = ?", table,
                          flag, key)) {}

Task<bool> RowLimit::admit(std::string key, std::string path, std::int32_t generation,
                           std::size_t most) const {
  const auto samples = co_await select_(key).rows();
  if (samples.size() >= most) co_return false;
  if (!salt_) salt_ = std::get<0>((co_await select_salt_().first()).value());
  if (const std::optional<std::int32_t> sample = sample_of(*salt_, key, path, generation))
    co_await insert_(key, *sample).run();
  co_return true;
}

std::optional<std::int32_t> RowLimit::sample_of(const cql::Uuid& salt, std::string_view key,
                                                std::string_view path, std::int32_t generation) {
  const Digest digest = Digest::of(fmt::format("{}:{}:{}:{}", to_string(salt), key, path, generation));
  const auto hash = cql::Reader(digest.view()).number<std::uint64_t>();
  if (hash % rows_per_sample != 0) return std::nullopt;
  return -1 - static_cast<std::int32_t>(hash >> 33);
}

}  // namespace onehop::store::mail
