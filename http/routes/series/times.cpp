#include "onehop/http/routes/series/times.hpp"

#include <algorithm>
#include <charconv>
#include <map>

namespace onehop::http {
namespace {

using store::series::Time;

constexpr std::size_t longest_time = 64;

template <class Number>
bool parse_whole(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

// `as_utc` is what the clock on the wall showed, read as if it were UTC.
absl::Time from_wall_clock(absl::Time as_utc, const absl::TimeZone& zone) {
  const absl::TimeZone::CivilInfo wall = absl::UTCTimeZone().At(as_utc);
  const absl::TimeZone::TimeInfo found = zone.At(wall.cs);
  if (found.kind == absl::TimeZone::TimeInfo::SKIPPED)
    throw std::invalid_argument("does not exist in " + zone.name() + ", where the clocks skip it");
  if (found.kind == absl::TimeZone::TimeInfo::REPEATED)
    throw std::invalid_argument("occurs twice in " + zone.name() + ": add its offset, such as +01:00");
  return found.pre + wall.subsecond;
}

}  // namespace

Time parse_time(std::string_view text, const absl::TimeZone& zone) {
  if (Time millis = 0; parse_whole(text, millis)) return millis;

  if (text.size() <= longest_time && text.find_first_not_of("0123456789") == 4) {
    std::string plain(text);
    std::replace(plain.begin(), plain.end(), '/', '-');
    if (plain.ends_with("UTC")) plain.replace(plain.size() - 3, 3, "Z");
    if (const auto mark = plain.find_first_of("Tt"); mark != std::string::npos) plain[mark] = ' ';
    const bool has_offset = plain.find_first_of("+-Zz", plain.find(' ')) != std::string::npos;
    for (const std::string format : {"%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
      absl::Time time;
      if (absl::ParseTime(has_offset ? format + " %Ez" : format, plain, &time, nullptr))
        return absl::ToUnixMillis(has_offset ? time : from_wall_clock(time, zone));
    }
  }
  throw std::invalid_argument(
      "is neither whole epoch milliseconds nor a date with the year first, such as 2026-03-01T12:00:00Z");
}

Time parse_query_time(std::string_view text, Time now) {
  using store::series::day, store::series::hour;
  if (!text.starts_with("now")) return parse_time(text, absl::UTCTimeZone());
  text.remove_prefix(3);
  if (text.empty()) return now;

  static const std::map<char, Time> units{{'s', 1000}, {'m', 60'000},  {'h', hour},
                                          {'d', day},  {'w', 7 * day}, {'y', 365 * day}};
  // In a query, an unescaped + arrives as a space.
  const Time sign = text.front() == '-' ? -1 : text.front() == '+' || text.front() == ' ' ? 1 : 0;
  std::uint32_t amount = 0;
  if (sign == 0 || !units.contains(text.back()) || !parse_whole(text.substr(1, text.size() - 2), amount) ||
      amount > 100'000'000) {
    throw std::invalid_argument("is not like now-6h; the units are s, m, h, d, w and y");
  }
  return now + sign * amount * units.at(text.back());
}

}  // namespace onehop::http
