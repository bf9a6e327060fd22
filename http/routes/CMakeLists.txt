add_library(onehop_routes STATIC blobs.cpp json.cpp lists.cpp store_errors.cpp)
add_library(onehop::routes ALIAS onehop_routes)
target_link_libraries(onehop_routes PUBLIC onehop::http onehop::store)
onehop_precompile(onehop_routes)

add_subdirectory(series)
