#include <fmt/format.h>
#include <simdjson.h>

#include "onehop/base/utf8.hpp"
#include "onehop/http/problem.hpp"
#include "onehop/http/routes/series/input.hpp"
#include "onehop/store/error.hpp"

namespace onehop::http {
namespace {

namespace json = simdjson::ondemand;

// Walks the text once, without building a document: a request is mostly numbers.
class JsonReader {
 public:
  explicit JsonReader(series::Batch& batch) : batch_(batch) {}

  void read(simdjson::padded_string_view body) try {
    json::parser parser;
    json::document document = parser.iterate(body);
    bool found = false;
    for (json::field field : expect(document.get_object(), "must be an object")) {
      if (std::string_view(field.unescaped_key()) != "series" || std::exchange(found, true))
        refuse("takes only the field 'series', once");
      series_ = 0;
      for (json::value one : expect(field.value().get_array(), "is not within an array")) {
        read_series(one);
        ++*series_;
      }
      series_.reset();
    }
    if (!found) refuse("lacks the field 'series'");
    if (document.current_location().error() == simdjson::SUCCESS) refuse("goes on after its object");
  } catch (const simdjson::simdjson_error& error) {
    throw Problem(400, "bad-json", fmt::format("{} is not JSON: {}", place(), error.what()));
  }

 private:
  void read_series(json::value one) {
    std::string_view name;
    bool has_points = false;
    labels_.clear();
    points_.clear();
    for (json::field field : expect(one.get_object(), "must be an object")) {
      const std::string_view key = field.unescaped_key();
      if (key == "name") {
        name = expect(field.value().get_string(), "needs a string as its name");
      } else if (key == "labels") {
        if (!field.value().is_null()) read_labels(field.value());
      } else if (key == "points") {
        read_points(field.value());
        has_points = true;
      } else {
        refuse(fmt::format("has the unknown field '{:.64}'; it takes name, labels, points", key));
      }
    }
    if (!has_points) refuse("lacks the field 'points'");
    try {
      batch_.add(name, labels_, points_);
    } catch (const store::Error& error) {
      throw store::Error(error.kind(), fmt::format("{}: {}", place(), error.what()));
    }
  }

  void read_labels(json::value labels) {
    for (json::field label : expect(labels.get_object(), "needs an object as its labels")) {
      const std::string_view name = label.unescaped_key();
      labels_.push_back({name, expect(label.value().get_string(), "needs strings as its labels' values")});
    }
  }

  void read_points(json::value points) {
    json::array pairs = expect(points.get_array(), "needs an array as its points");
    in_point_ = true;
    for (json::value pair : pairs) {
      batch_.check_room(points_.size() + 1);
      points_.push_back(read_point(pair));
    }
    in_point_ = false;
  }

  series::Point read_point(json::value pair) const {
    constexpr std::string_view not_a_pair = "must be [time, value]";
    series::Point point{};
    int items = 0;
    for (json::value item : expect(pair.get_array(), not_a_pair)) {
      if (++items == 1) {
        point.time = expect(item.get_int64(), "needs whole epoch milliseconds as its time");
      } else if (item.get_double().get(point.value) != simdjson::SUCCESS) {
        point.value = read_non_finite(item);
      }
    }
    if (items != 2) refuse(not_a_pair);
    if (!batch_.accepts(point.time)) refuse(fmt::format("is refused: {}", batch_.objection(point.time)));
    return point;
  }

  double read_non_finite(json::value item) const {
    using Limits = std::numeric_limits<double>;
    std::string_view text;
    if (item.get_string().get(text) == simdjson::SUCCESS) {
      if (text == "NaN") return Limits::quiet_NaN();
      if (text == "+Inf") return Limits::infinity();
      if (text == "-Inf") return -Limits::infinity();
    }
    refuse(R"(needs as its value a number that fits a double, "NaN", "+Inf" or "-Inf")");
  }

  template <class T>
  T expect(simdjson::simdjson_result<T> result, std::string_view fault) const {
    if (result.error() == simdjson::INCORRECT_TYPE || result.error() == simdjson::NUMBER_ERROR) refuse(fault);
    return std::move(result).value();
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw Problem(400, in_point_ ? "bad-point" : "bad-field", fmt::format("{} {}", place(), fault));
  }

  std::string place() const {
    if (in_point_) return fmt::format("series[{}].points[{}]", *series_, points_.size());
    return series_ ? fmt::format("series[{}]", *series_) : "the body";
  }

  series::Batch& batch_;
  std::optional<std::size_t> series_;
  bool in_point_ = false;
  std::vector<series::Label> labels_;
  series::Points points_;
};

}  // namespace

void parse_json_points(std::string body, series::Batch& batch) {
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  const std::string_view text = without_bom(body);
  JsonReader(batch).read(simdjson::padded_string_view(text, text.size() + simdjson::SIMDJSON_PADDING));
}

}  // namespace onehop::http
