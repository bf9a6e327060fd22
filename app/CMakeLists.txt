onehop_layer(backend.cpp cluster_report.cpp command.cpp config.cpp index_rules.cpp job_thread.cpp metrics.cpp
             operator_routes.cpp serve.cpp settings.cpp worker.cpp)
target_link_libraries(onehop_app PUBLIC onehop::routes onehop::node tomlplusplus::tomlplusplus
                                 PRIVATE absl::strings absl::time CLI11::CLI11 PkgConfig::prometheus)
onehop_precompile(onehop_app)
target_sources(onehop_app PRIVATE contacts_commands.cpp)

add_executable(onehop main.cpp)
target_link_libraries(onehop PRIVATE onehop::allocator onehop::app CLI11::CLI11)
target_compile_definitions(onehop PRIVATE ONEHOP_VERSION="${PROJECT_VERSION}")
