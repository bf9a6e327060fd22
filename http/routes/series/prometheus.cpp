#include "onehop/http/routes/series/prometheus.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <snappy.h>

#include "onehop/http/problem.hpp"

namespace onehop::http::prometheus {
namespace {

using namespace store::series;
using Message = protozero::pbf_reader;
using Wire = protozero::pbf_wire_type;

constexpr std::size_t most_queries = 64;
constexpr std::size_t most_matchers = 256;      // of all queries
constexpr std::size_t most_labels_read = 1024;  // The key refuses far fewer; this only bounds memory.

constexpr std::uint32_t field(std::uint32_t number, Wire type = Wire::length_delimited) {
  return protozero::tag_and_type(number, type);
}

[[noreturn]] void malformed(std::string_view what) {
  throw Problem(400, "bad-protobuf", fmt::format("the body is not {}", what));
}

Bytes uncompress(std::string_view body) {
  // Snappy cannot expand 32 times, so no memory is set aside for a short body that claims more.
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(body.data(), body.size(), &size) || size / 32 > body.size())
    malformed("one Snappy block");
  return Bytes::build(size, [&](std::span<char> room) {
    if (!snappy::RawUncompress(body.data(), body.size(), room.data())) malformed("one Snappy block");
    return size;
  });
}

std::string_view text_of(Message& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

Label read_label(Message message) {
  Label label;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case field(1): label.name = text_of(message); break;
      case field(2): label.value = text_of(message); break;
      default: message.skip();
    }
  }
  return label;
}

Point read_sample(Message message) {
  Point point{};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case field(1, Wire::fixed64): point.value = message.get_double(); break;
      case field(2, Wire::varint): point.time = message.get_int64(); break;
      default: message.skip();
    }
  }
  return point;
}

class WriteReader {
 public:
  explicit WriteReader(Batch& batch) : batch_(batch) {}

  Dropped read(Message request) {
    for (; request.next(1, Wire::length_delimited); ++index_) read_series(request.get_message());
    return std::move(dropped_);
  }

 private:
  void read_series(Message message) {
    name_ = {};
    labels_.clear();
    points_.clear();
    while (message.next()) {
      switch (message.tag_and_type()) {
        case field(1): take(read_label(message.get_message())); continue;
        case field(2): take(read_sample(message.get_message())); continue;
        case field(3): ++dropped_.exemplars; break;
        case field(4): ++dropped_.histograms; break;
        default: break;
      }
      message.skip();
    }
    if (points_.empty()) return;
    try {
      batch_.add(name_, labels_, points_);
    } catch (const store::Error& error) {
      if (error.kind() != store::Failure::bad_name) throw;
      drop(points_.size(), error.what());
    }
  }

  void take(const Label& label) {
    if (label.name == name_label && name_.empty()) {
      name_ = label.value;
    } else if (labels_.size() < most_labels_read) {
      labels_.push_back(label);
    }
  }

  void take(const Point& point) {
    if (!batch_.accepts(point.time))
      return drop(1, dropped_.first_fault.empty() ? batch_.objection(point.time) : "");
    points_.push_back(point);
    batch_.check_room(points_.size());
  }

  void drop(std::size_t samples, std::string_view fault) {
    dropped_.invalid_samples += static_cast<std::int64_t>(samples);
    if (dropped_.first_fault.empty()) dropped_.first_fault = fmt::format("timeseries[{}]: {}", index_, fault);
  }

  Batch& batch_;
  Dropped dropped_;
  std::size_t index_ = 0;
  std::string_view name_;
  std::vector<Label> labels_;
  Points points_;
};

Matcher read_matcher(Message message) {
  std::uint32_t test = 0;
  Label label;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case field(1, Wire::varint): test = message.get_uint32(); break;
      case field(2): label.name = text_of(message); break;
      case field(3): label.value = text_of(message); break;
      default: message.skip();
    }
  }
  if (test > static_cast<std::uint32_t>(Matcher::Test::not_matches))
    malformed("a request with known matchers");
  return {label.name, static_cast<Matcher::Test>(test), label.value};
}

Query read_query(Message message, std::size_t& matchers) {
  Query query{{0, 1}, {}};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case field(1, Wire::varint): query.range.from = message.get_int64(); break;
      case field(2, Wire::varint): query.range.to = std::min(message.get_int64(), all_time.to) + 1; break;
      case field(3):
        if (++matchers > most_matchers)
          throw Problem(413, "too-large",
                        fmt::format("a request may have at most {} matchers", most_matchers));
        query.selector.push_back(read_matcher(message.get_message()));
        break;
      default: message.skip();
    }
  }
  return query;
}

void write_trace(protozero::pbf_writer& result, const Trace& trace) {
  protozero::pbf_writer series(result, 1);
  std::vector<Label> labels = labels_of(trace.key);
  labels.push_back({name_label, name_of(trace.key)});
  std::ranges::sort(labels);
  for (const Label& label : labels) {
    protozero::pbf_writer message(series, 1);
    message.add_string(1, label.name.data(), label.name.size());
    message.add_string(2, label.value.data(), label.value.size());
  }
  for (const Point& point : trace.points) {
    protozero::pbf_writer message(series, 2);
    message.add_double(1, point.value);
    message.add_int64(2, point.time);
  }
}

}  // namespace

std::size_t plain_size(std::string_view body, std::size_t limit) {
  std::size_t size = 0;
  if (!snappy::GetUncompressedLength(body.data(), body.size(), &size)) malformed("one Snappy block");
  if (size > limit)
    throw Problem(413, "too-large",
                  fmt::format("the body may have at most {} bytes once uncompressed", limit));
  return size;
}

Dropped parse_write(std::string_view body, Batch& batch) try {
  const Bytes plain = uncompress(body);
  return WriteReader(batch).read({plain.data(), plain.size()});
} catch (const protozero::exception&) {
  malformed("a WriteRequest");
}

std::vector<Query> parse_read(std::string_view body) try {
  const Bytes plain = uncompress(body);
  std::vector<Query> queries;
  std::size_t matchers = 0;
  for (Message request(plain.data(), plain.size()); request.next(1, Wire::length_delimited);) {
    if (queries.size() == most_queries)
      throw Problem(413, "too-large", fmt::format("a request may have at most {} queries", most_queries));
    queries.push_back(read_query(request.get_message(), matchers));
  }
  return queries;
} catch (const protozero::exception&) {
  malformed("a ReadRequest");
}

std::string read_response(std::span<const Answer> answers) {
  std::string plain;
  for (const Answer& answer : answers) {
    // Apart, because a nested writer would leave an empty result out, and shift the others.
    std::string result;
    protozero::pbf_writer writer(result);
    for (const Trace& trace : answer.traces) {
      if (!trace.points.empty()) write_trace(writer, trace);
    }
    protozero::pbf_writer(plain).add_message(1, result);
  }
  std::string body;
  snappy::Compress(plain.data(), plain.size(), &body);
  return body;
}

}  // namespace onehop::http::prometheus
