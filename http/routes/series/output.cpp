#include "onehop/http/routes/series/output.hpp"

#include <boost/json/serialize.hpp>
#include <csv.h>
#include <fmt/compile.h>

namespace onehop::http {
namespace {

using namespace store::series;

constexpr std::size_t usual_point_size = 28;

// Builds one point's text on the stack, since an answer may have millions.
class Line {
 public:
  // `quote` goes around the values that JSON has no number for.
  explicit Line(std::string_view quote) : quote_(quote) {}

  Line& operator<<(std::string_view text) { return advance(std::ranges::copy(text, end_).out); }
  Line& operator<<(std::int64_t number) { return advance(fmt::format_to(end_, FMT_COMPILE("{}"), number)); }
  Line& operator<<(double value) {
    if (!std::isfinite(value))
      return *this << quote_ << (std::isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf") << quote_;
    if (value == 0 && std::signbit(value)) return *this << "-0.0";  // Most parsers read -0 as the integer 0.
    return advance(fmt::format_to(end_, FMT_COMPILE("{}"), value));
  }
  void move_to(std::string& out) {
    out.append(text_.data(), std::exchange(end_, text_.data()) - text_.data());
  }

 private:
  Line& advance(char* end) {
    end_ = end;
    return *this;
  }

  std::string_view quote_;
  std::array<char, 256> text_{};
  char* end_ = text_.data();
};

void close_list(std::string& out, std::string_view end) {
  if (out.back() == ',') out.pop_back();
  out += end;
}

std::string csv_cell(const std::string& text) {
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

}  // namespace

boost::json::object describe_series(std::string_view key) {
  boost::json::object labels;
  for (const Label& label : labels_of(key)) labels[label.name] = label.value;
  return {{"name", name_of(key)}, {"labels", std::move(labels)}};
}

std::size_t count_points(const Answer& answer) {
  std::size_t points = 0;
  for (const Trace& trace : answer.traces) points += trace.points.size() + trace.rollups.size();
  return points;
}

std::string answer_as_json(const Answer& answer) {
  std::string out = fmt::format(R"({{"resolution":"{}","series":[)", answer.tier ? answer.tier->name : "raw");
  out.reserve(count_points(answer) * usual_point_size);
  Line line("\"");
  for (const Trace& trace : answer.traces) {
    out += serialize(describe_series(trace.key));
    out.back() = ',';
    out += R"("points":[)";
    for (const Point& point : trace.points)
      (line << "[" << point.time << "," << point.value << "],").move_to(out);
    for (const Rollup& rollup : trace.rollups) {
      line << R"({"time":)" << rollup.start << R"(,"min":)" << rollup.min << R"(,"max":)" << rollup.max
           << R"(,"avg":)" << rollup.average() << R"(,"count":)";
      ((rollup.count ? line << *rollup.count : line << "null") << "},").move_to(out);
    }
    close_list(out, "]},");
  }
  close_list(out, "]}\n");
  return out;
}

// One series' raw points come out as they can be posted again. Several are told apart by their position in
// the JSON answer's order, and each one's first row has its labels.
std::string answer_as_csv(const Answer& answer) {
  const bool several = answer.traces.size() > 1;
  std::string out = answer.tier ? "time,min,max,avg,count" : "time,value";
  out += several ? ",series,labels\n" : "\n";
  Line line("");
  std::int64_t number = 0;
  for (const Trace& trace : answer.traces) {
    ++number;
    std::string labels = several ? csv_cell(serialize(describe_series(trace.key).at("labels"))) : "";
    const auto end_row = [&] {
      (several ? line << "," << number << "," : line).move_to(out);
      out.append(std::exchange(labels, {})) += '\n';
    };
    for (const Point& point : trace.points) {
      line << point.time << "," << point.value;
      end_row();
    }
    for (const Rollup& rollup : trace.rollups) {
      line << rollup.start << "," << rollup.min << "," << rollup.max << "," << rollup.average() << ",";
      if (rollup.count) line << *rollup.count;
      end_row();
    }
  }
  return out;
}

}  // namespace onehop::http
