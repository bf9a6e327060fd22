#include "onehop/store/gc/collection.hpp"

#include "onehop/store/envelope.hpp"
#include "onehop/store/error.hpp"
#include "onehop/store/gc/scan.hpp"

namespace onehop::store {

Bytes ContentRow::content() const {
  if (std::optional<Bytes> content = unseal(key.bytes, data)) return std::move(*content);
  throw Error(
      Failure::damaged,
      fmt::format("row 0x{} fails its checksum, so the chunks that it names are unknown", to_hex(key.bytes)));
}

Task<> Collection::list_held(std::function<void(std::string_view)> visit) {
  struct Row {
    cql::Raw key;
    std::string_view item;
    net::WriteTime lapses;
  };
  const net::WriteTime now =
      database.write_time() - ceil<net::WriteTime::duration>(database.terms().between_instances());
  std::string cleared;
  Scan<Row> scan(*this, "holds", "key, item, lapses", 1000);
  while (const auto page = co_await scan.next()) {
    for (const Row& row : *page) {
      if (row.lapses > now) {
        visit(row.item);
      } else if (!options.dry_run && std::exchange(cleared, row.key.bytes) != row.key.bytes) {
        co_await holds.release(cql::Codec<cql::Uuid>::decode(row.key.bytes)).run();
      }
    }
  }
}

}  // namespace onehop::store
