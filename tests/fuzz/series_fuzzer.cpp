// What the series store parses: blocks, segments and log entries from Cassandra, and the bodies of requests.
#include <cstdlib>

#include <snappy.h>

#include "onehop/http/problem.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/http/routes/series/prometheus.hpp"
#include "onehop/store/series/block.hpp"

namespace onehop::store::series {
namespace {

void round_trip(std::string_view input) {
  Points points(std::min(input.size() / sizeof(Point), largest_block));
  if (points.empty()) return;
  std::memcpy(points.data(), input.data(), points.size() * sizeof(Point));
  std::string block;
  encode_block(points, block);
  Points decoded;
  decode_block(block, decoded);
  if (decoded != points) std::abort();
}

void parse(unsigned kind, const std::string& input) try {
  Batch batch(all_time);
  Points points;
  ChangesBySeries changes;
  std::string compressed;
  snappy::Compress(input.data(), input.size(), &compressed);
  switch (kind % 8) {
    case 0: return round_trip(input);
    case 1: return decode_block(input, points);
    case 2: Segment::decode(0, Bytes(input)); return;
    case 3: http::prometheus::parse_write(compressed, batch); return;
    case 4: http::prometheus::parse_read(compressed); return;
    case 5: return http::parse_json_points(input, batch);
    case 6: http::parse_csv_points(input, "UTC", batch); return;
    default:
      sort_entries(input, Take::all_series, changes);
      for (const auto& [id, its_changes] : changes) replay(its_changes);
  }
} catch (const cql::Malformed&) {
  // Refused, as it may be.
} catch (const http::Problem&) {
  // Likewise.
} catch (const Error&) {
  // Likewise.
}

}  // namespace
}  // namespace onehop::store::series

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size > 0) onehop::store::series::parse(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
