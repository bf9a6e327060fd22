#pragma once

#include "onehop/http/router.hpp"
#include "onehop/store/blob/blob_store.hpp"

namespace onehop::http {

void add_blob_routes(Router& router, store::BlobStore& blobs);

}  // namespace onehop::http
