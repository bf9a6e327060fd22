#pragma once

#include "onehop/app/config.hpp"
#include "onehop/app/report.hpp"
#include "onehop/http/router.hpp"

namespace onehop::app {

// Works on any thread.
using Reporter = std::function<Task<Report>()>;

// The routes that are about the whole process.
http::Router operator_routes(const Config& config, const Reporter& reporter);

}  // namespace onehop::app
