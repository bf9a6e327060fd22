#pragma once

#include <stdexcept>

#include <absl/time/time.h>

#include "onehop/store/series/point.hpp"

namespace onehop::http {

// Both throw std::invalid_argument, whose message goes on from "the time '...' ".

// Epoch milliseconds, or a date with the year first and perhaps a time and an offset.
store::series::Time parse_time(std::string_view text, const absl::TimeZone& zone);
// The same in UTC, or "now", "now-6h", "now+1d".
store::series::Time parse_query_time(std::string_view text, store::series::Time now);

}  // namespace onehop::http
