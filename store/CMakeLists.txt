onehop_layer(cache.cpp content_table.cpp database.cpp delete_watcher.cpp deletion.cpp digest.cpp envelope.cpp error.cpp housekeeper.cpp
             instance.cpp schema.cpp tables.cpp
             blob/blob_store.cpp blob/buckets.cpp blob/chunks.cpp blob/listing.cpp blob/record.cpp blob/transfer.cpp)
target_link_libraries(onehop_store PUBLIC onehop::net
                                   PRIVATE absl::strings OpenSSL::Crypto PkgConfig::lz4 PkgConfig::xxhash)
onehop_precompile(onehop_store)

target_sources(onehop_store PRIVATE parallel.cpp resumable.cpp)
add_subdirectory(series)
