#pragma once

#include "onehop/http/router.hpp"
#include "onehop/store/index/index_store.hpp"

namespace onehop::http {

void add_index_routes(Router& router, store::indexes::IndexStore& indexes);

}  // namespace onehop::http
