target_sources(onehop_routes PRIVATE csv_input.cpp csv_layout.cpp json_input.cpp output.cpp prometheus.cpp routes.cpp times.cpp)
target_link_libraries(onehop_routes PRIVATE absl::strings absl::time PkgConfig::simdjson PkgConfig::snappy
                                            ${csv_library})
