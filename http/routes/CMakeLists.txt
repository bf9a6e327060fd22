add_library(onehop_routes STATIC blobs.cpp contacts.cpp contacts_json.cpp indexes.cpp indexes_json.cpp json.cpp
                                 lists.cpp mail.cpp mail_formats.cpp store_errors.cpp)
add_library(onehop::routes ALIAS onehop_routes)
target_link_libraries(onehop_routes PUBLIC onehop::http onehop::store
                                    PRIVATE absl::strings absl::time Boost::url OpenSSL::Crypto)
onehop_precompile(onehop_routes)

add_subdirectory(series)
