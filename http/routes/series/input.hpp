// Points from JSON and CSV. Every fault is a Problem that names its place, and leaves the batch unfit to
// store.
#pragma once

#include "onehop/store/series/batch.hpp"

namespace onehop::http {

namespace series = store::series;

void parse_json_points(std::string body, series::Batch& batch);

// `zone` is for times that have no offset.
series::Points parse_csv_points(std::string_view body, std::string_view zone, const series::Batch& batch);

}  // namespace onehop::http
