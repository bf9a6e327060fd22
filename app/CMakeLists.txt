# The status page and the OpenAPI document become string literals.
file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} openapi/*.json status/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
set(files "")
foreach(path IN LISTS paths)
  file(READ ${path} text)
  string(APPEND files "{\"${path}\", R\"built_in(${text})built_in\"},\n")
endforeach()
configure_file(built_in.cpp.in built_in.cpp @ONLY)

onehop_layer(backend.cpp command.cpp command_line.cpp config.cpp credentials.cpp documents.cpp index_rules.cpp
             job_thread.cpp logging.cpp main_thread.cpp metrics.cpp operator_routes.cpp report.cpp serve.cpp
             settings.cpp worker.cpp ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
target_link_libraries(onehop_app PUBLIC onehop::routes onehop::node tomlplusplus::tomlplusplus
                                 PRIVATE absl::strings absl::time CLI11::CLI11 PkgConfig::prometheus)
onehop_precompile(onehop_app)

add_executable(onehop main.cpp)
target_link_libraries(onehop PRIVATE onehop::allocator onehop::app)
onehop_precompile(onehop)
