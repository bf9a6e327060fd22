#pragma once

#include "onehop/http/options.hpp"
#include "onehop/http/request.hpp"

namespace onehop::http {

// Listening on loopback does not keep out a web page in the user's browser. It can send requests there, or
// point a name of its own at 127.0.0.1 and read the replies too. Gives a 403 for either.
std::optional<Problem> guard_against_browsers(const Request& request, const ServerOptions& options);

}  // namespace onehop::http
