#pragma once

#include <exception>
#include <optional>

#include "onehop/http/problem.hpp"

namespace onehop::http {

// For ServerOptions::translate.
std::optional<Problem> translate_store_error(const std::exception_ptr& exception);

}  // namespace onehop::http
