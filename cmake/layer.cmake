include(GNUInstallDirs)

# Makes the current folder the library onehop::<folder>, with its headers at "onehop/<folder>/...".
# Each folder has an include root of its own, so a header is found only by targets that link its layer.
function(onehop_layer)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${root}/onehop)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/onehop/${name} SYMBOLIC)

  add_library(onehop_${name} STATIC ${ARGN})
  add_library(onehop::${name} ALIAS onehop_${name})
  set_target_properties(onehop_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(onehop_${name} PUBLIC cxx_std_20)
  target_include_directories(onehop_${name} PUBLIC $<BUILD_INTERFACE:${root}>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# For targets that link onehop::async: parses Asio and the standard library once for all of them.
function(onehop_precompile target)
  target_precompile_headers(${target} REUSE_FROM onehop_precompiled)
endfunction()
