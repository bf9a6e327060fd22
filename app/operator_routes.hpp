#pragma once

#include "onehop/app/config.hpp"
#include "onehop/app/report.hpp"
#include "onehop/http/router.hpp"

namespace onehop::app {

// Gives a Report of every worker, on any thread.
using Reporter = std::function<Task<std::vector<Report>>()>;

// Health, metrics, the cluster and the statement log: the routes that are about the whole process.
http::Router operator_routes(const Config& config, const Reporter& reporter);

}  // namespace onehop::app
