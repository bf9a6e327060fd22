#include "onehop/store/series/entries.hpp"

#include <algorithm>

#include "onehop/store/series/block.hpp"

namespace onehop::store::series {
namespace {

constexpr std::uint8_t deletion = 0;
constexpr std::uint8_t most_pairs = 15;
constexpr std::uint8_t compressed = 255;
constexpr std::size_t time_size = 6;
constexpr std::size_t pair_size = time_size + sizeof(double);

struct Change {
  std::uint8_t kind;
  std::string_view payload;

  std::size_t points() const {
    if (kind != compressed) return kind;
    cql::Reader header(payload);
    header.raw(1);
    return header.number<std::uint16_t>();
  }
};

Change read_change(cql::Reader& in) {
  const auto kind = in.number<std::uint8_t>();
  return {kind, in.raw(kind == compressed ? in.number<std::uint32_t>() : kind * pair_size)};
}

std::string& begin_entry(std::vector<std::string>& rows, const SeriesId& id, std::uint8_t kind) {
  if (rows.empty() || rows.back().size() >= Entries::row_size) rows.emplace_back();
  return rows.back().append(id.view()) += static_cast<char>(kind);
}

void append_pair(std::string& row, const Point& point) {
  std::array<unsigned char, pair_size> pair;
  boost::endian::store_big_s48(pair.data(), point.time);
  boost::endian::store_big_u64(&pair[time_size], point.bits());
  row.append(reinterpret_cast<const char*>(pair.data()), pair.size());
}

Point read_pair(const char* bytes) {
  const auto* pair = reinterpret_cast<const unsigned char*>(bytes);
  return {boost::endian::load_big_s48(pair),
          std::bit_cast<double>(boost::endian::load_big_u64(pair + time_size))};
}

void keep_last_of_each_time(Points& points) {
  if (std::ranges::adjacent_find(points, std::greater_equal(), &Point::time) == points.end()) return;
  std::vector<std::pair<Time, const Point*>> order;
  order.reserve(points.size());
  for (const Point& point : points) order.emplace_back(point.time, &point);
  std::sort(order.begin(), order.end());
  Points kept;
  for (const auto& [time, point] : order) {
    if (!kept.empty() && kept.back().time == time) kept.pop_back();
    kept.push_back(*point);
  }
  points = std::move(kept);
}

}  // namespace

void Entries::add_points(const SeriesId& id, std::span<const Point> added) {
  points += added.size();
  while (added.size() > most_pairs) {
    const auto block = added.first(std::min(added.size(), largest_block));
    std::string& row = begin_entry(rows, id, compressed);
    cql::Writer(row).sized([&] { encode_block(block, row); });
    added = added.subspan(block.size());
  }
  if (added.empty()) return;
  std::string& row = begin_entry(rows, id, static_cast<std::uint8_t>(added.size()));
  for (const Point& point : added) append_pair(row, point);
}

void Entries::add_deletion(const SeriesId& id) {
  begin_entry(rows, id, deletion);
}

std::size_t sort_entries(std::string_view entries, Take take, ChangesBySeries& changes) {
  std::size_t points = 0;
  for (cql::Reader in(entries); !in.rest().empty();) {
    const SeriesId id = SeriesId::from_bytes(in.raw(SeriesId::size));
    const char* start = in.rest().data();
    const Change change = read_change(in);
    const auto series = take == Take::all_series ? changes.try_emplace(id).first : changes.find(id);
    if (series == changes.end()) continue;
    series->second.append(start, in.rest().data() - start);
    points += change.points();
  }
  return points;
}

Delta replay(std::string_view changes) {
  Delta delta;
  for (cql::Reader in(changes); !in.rest().empty();) {
    const Change change = read_change(in);
    if (change.kind == deletion) {
      delta = {.deletes = true};
    } else if (change.kind == compressed) {
      decode_block(change.payload, delta.points);
    } else {
      for (std::size_t at = 0; at < change.payload.size(); at += pair_size)
        delta.points.push_back(read_pair(&change.payload[at]));
    }
  }
  keep_last_of_each_time(delta.points);
  return delta;
}

}  // namespace onehop::store::series
