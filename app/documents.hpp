// The two documents that are put together from built-in files.
#pragma once

#include "onehop/base/bytes.hpp"

namespace onehop::app {

// One page that loads nothing else, and the Content-Security-Policy that lets only its own code run.
struct StatusPage {
  Bytes html;
  std::string policy;
};
StatusPage status_page();

// openapi/root.json, with the paths and components of the files beside it.
Bytes openapi_document();

}  // namespace onehop::app
