// Points, compressed without loss.
//
// Most measurements are decimals of a few digits, whose doubles look like noise. So a value is split into its
// digits, as an integer at the block's scale, and a correction: how many units in the last place the double
// is from digits / scale. The correction is nearly always 0 or ±1, and it can make up for anything, so NaN
// payloads and -0 need no case of their own.
//
// That gives three columns of integers: time steps, digit steps and corrections. Each is divided by its
// common factor and cut into byte planes, and zstd codes each plane by its own statistics.
#pragma once

#include <span>
#include <string>

#include "onehop/store/series/point.hpp"

namespace onehop::store::series {

inline constexpr std::size_t largest_block = 4096;  // in points

// Both append to `out`. A block has at least one point. Decoding throws cql::Malformed.
void encode_block(std::span<const Point> points, std::string& out);
void decode_block(std::string_view block, Points& out);

}  // namespace onehop::store::series
