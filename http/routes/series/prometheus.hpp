// Prometheus's remote write 1.0 and remote read: protobuf in one Snappy block. Faults are Problems.
#pragma once

#include "onehop/store/series/series_store.hpp"

namespace onehop::http::prometheus {

// Of a body once it is uncompressed. Throws if that would be more than `limit`.
std::size_t plain_size(std::string_view body, std::size_t limit);

// What a write request had besides the samples that were kept.
struct Dropped {
  std::int64_t histograms = 0;
  std::int64_t exemplars = 0;
  std::int64_t invalid_samples = 0;
  std::string first_fault{};
};
Dropped parse_write(std::string_view body, store::series::Batch& batch);

struct Query {
  store::series::Range range;
  store::series::Selector selector;
};
std::vector<Query> parse_read(std::string_view body);

// One answer for each query.
std::string read_response(std::span<const store::series::Answer> answers);

}  // namespace onehop::http::prometheus
