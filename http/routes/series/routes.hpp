#pragma once

#include "onehop/http/router.hpp"
#include "onehop/store/series/series_store.hpp"

namespace onehop::http {

void add_series_routes(Router& router, store::series::SeriesStore& store);

}  // namespace onehop::http
