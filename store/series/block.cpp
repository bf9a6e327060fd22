#include "onehop/store/series/block.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include <zstd.h>

#include "onehop/proto_v4/wire.hpp"

namespace onehop::store::series {
namespace {

// Unsigned, so that differences wrap around and sums wrap back.
using Word = std::uint64_t;
using Column = std::span<Word>;

constexpr std::uint8_t format = 1;
constexpr std::array scales{1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                            1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
constexpr std::size_t samples_for_scale = 32;
constexpr std::size_t smallest_worth_compressing = 48;

struct Workspace {
  std::array<Word, largest_block> times, digits, corrections;
  std::array<unsigned char, largest_block> plane;
  std::array<char, ZSTD_COMPRESSBOUND(largest_block)> packed;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

Workspace& workspace() {
  thread_local const auto own = std::make_unique<Workspace>();
  return *own;
}

// Small numbers of either sign become small unsigned ones.
Word zigzag(Word word) {
  return (word << 1) ^ -(word >> 63);
}
Word unzigzag(Word word) {
  return (word >> 1) ^ -(word & 1);
}
Word magnitude(Word word) {
  return word >> 63 ? -word : word;
}

Word digits_of(double value, double scale) {
  const double scaled = value * scale;
  return std::abs(scaled) < 0x1p62 ? static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled)) : 0;
}
Word bits_of(Word digits, double scale) {
  return std::bit_cast<Word>(static_cast<double>(static_cast<std::int64_t>(digits)) / scale);
}

// The scale at which a sample of the values needs the fewest bits.
std::uint8_t choose_scale(std::span<const Point> points) {
  std::pair<std::size_t, std::uint8_t> best{-1, 0};
  for (std::size_t index = 0; index < scales.size(); ++index) {
    const double scale = scales[index];
    std::size_t cost = 0;
    Word all_corrections = 0;
    for (std::size_t i = 0; i < points.size(); i += points.size() / samples_for_scale + 1) {
      const Word digits = digits_of(points[i].value, scale);
      const Word correction = zigzag(points[i].bits() - bits_of(digits, scale));
      const Word step = zigzag(digits - digits_of(points[i - (i > 0)].value, scale));
      cost += std::bit_width(step) + 2 * std::bit_width(correction);  // Rare corrections widen every plane.
      all_corrections |= correction;
    }
    best = std::min(best, {cost, static_cast<std::uint8_t>(index)});
    if (all_corrections < 16) break;
  }
  return best.second;
}

// A plane of one byte stands for that byte throughout, and one of full length is not compressed.
void write_plane(cql::Writer& out, std::span<const unsigned char> plane, bool constant) {
  const std::string_view plain(reinterpret_cast<const char*>(plane.data()), plane.size());
  if (constant) return out.string(plain.substr(0, 1));
  if (plane.size() < smallest_worth_compressing) return out.string(plain);
  Workspace& space = workspace();
  const std::size_t size = ZSTD_compressCCtx(space.compressor.get(), space.packed.data(), space.packed.size(),
                                             plain.data(), plain.size(), 1);
  out.string(size < plain.size() ? std::string_view(space.packed.data(), size) : plain);
}

void read_plane(cql::Reader& in, std::span<unsigned char> plane) {
  const std::string_view stored = in.string();
  if (stored.size() == 1) {
    std::ranges::fill(plane, stored.front());
  } else if (stored.size() == plane.size()) {
    std::memcpy(plane.data(), stored.data(), stored.size());
  } else if (ZSTD_decompressDCtx(workspace().decompressor.get(), plane.data(), plane.size(), stored.data(),
                                 stored.size()) != plane.size()) {
    throw cql::Malformed("a plane of a block has the wrong length");
  }
}

Word common_factor(Column column) {
  Word factor = 0;
  for (const Word word : column) {
    const Word size = magnitude(word);
    if (size != factor && (factor == 0 || size % factor != 0)) factor = std::gcd(factor, size);
    if (factor == 1) break;
  }
  return factor == 0 || factor >> 32 != 0 ? 1 : factor;
}

void write_column(cql::Writer& out, Column column) {
  const auto factor = static_cast<std::int64_t>(common_factor(column));
  Word any = 0;
  Word every = -1;
  for (Word& word : column) {
    word = zigzag(factor == 1 ? word : static_cast<std::int64_t>(word) / factor);
    any |= word;
    every &= word;
  }
  const auto planes = static_cast<std::uint8_t>((std::bit_width(any) + 7) / 8);
  out.number(static_cast<std::uint32_t>(factor));
  out.number(planes);

  const auto plane = std::span(workspace().plane).first(column.size());
  for (int shift = 0; shift < planes * 8; shift += 8) {
    std::ranges::transform(column, plane.begin(), [=](Word word) { return word >> shift & 0xff; });
    write_plane(out, plane, ((any ^ every) >> shift & 0xff) == 0);
  }
}

void read_column(cql::Reader& in, Column column) {
  const auto factor = in.number<std::uint32_t>();
  const auto planes = in.number<std::uint8_t>();
  if (planes > sizeof(Word)) throw cql::Malformed("a column of a block has too many planes");

  std::ranges::fill(column, 0);
  const auto plane = std::span(workspace().plane).first(column.size());
  for (int shift = 0; shift < planes * 8; shift += 8) {
    read_plane(in, plane);
    for (std::size_t i = 0; i < column.size(); ++i) column[i] |= Word{plane[i]} << shift;
  }
  for (Word& word : column) word = unzigzag(word) * factor;
}

// The first word, and a column of the steps from there.
void write_steps(cql::Writer& out, Column column) {
  std::adjacent_difference(column.begin(), column.end(), column.begin());
  out.number(column.front());
  write_column(out, column.subspan(1));
}

void read_steps(cql::Reader& in, Column column) {
  column.front() = in.number<Word>();
  read_column(in, column.subspan(1));
  std::partial_sum(column.begin(), column.end(), column.begin());
}

}  // namespace

void encode_block(std::span<const Point> points, std::string& out) {
  const std::size_t count = points.size();
  const std::uint8_t scale = choose_scale(points);
  Workspace& space = workspace();
  for (std::size_t i = 0; i < count; ++i) {
    space.times[i] = points[i].time;
    space.digits[i] = digits_of(points[i].value, scales[scale]);
    space.corrections[i] = points[i].bits() - bits_of(space.digits[i], scales[scale]);
  }

  cql::Writer writer(out);
  writer.number(format);
  writer.short_count(count);
  writer.number(scale);
  write_steps(writer, {space.times.data(), count});
  write_steps(writer, {space.digits.data(), count});
  write_column(writer, {space.corrections.data(), count});
}

void decode_block(std::string_view block, Points& out) {
  cql::Reader in(block);
  const auto found_format = in.number<std::uint8_t>();
  const std::size_t count = in.number<std::uint16_t>();
  const auto scale = in.number<std::uint8_t>();
  if (found_format != format || count == 0 || count > largest_block || scale >= scales.size())
    throw cql::Malformed("a block has a bad header");

  Workspace& space = workspace();
  read_steps(in, {space.times.data(), count});
  read_steps(in, {space.digits.data(), count});
  read_column(in, {space.corrections.data(), count});
  out.resize(out.size() + count);
  const auto points = std::span(out).last(count);
  for (std::size_t i = 0; i < count; ++i) {
    points[i] = {static_cast<Time>(space.times[i]),
                 std::bit_cast<double>(bits_of(space.digits[i], scales[scale]) + space.corrections[i])};
  }
}

}  // namespace onehop::store::series
