# The CQL client as a CMake package: cmake --install build --component client
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/onehop)

foreach(layer base async proto_v4 net)
  install(TARGETS onehop_${layer} EXPORT onehop-targets COMPONENT client)
  install(DIRECTORY ${layer} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/onehop COMPONENT client
          FILES_MATCHING PATTERN *.hpp)
endforeach()
install(EXPORT onehop-targets NAMESPACE onehop:: DESTINATION ${package_dir} COMPONENT client)

configure_file(cmake/onehop-config.cmake.in onehop-config.cmake @ONLY)
write_basic_package_version_file(onehop-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/onehop-config.cmake ${PROJECT_BINARY_DIR}/onehop-config-version.cmake
        DESTINATION ${package_dir} COMPONENT client)

add_subdirectory(examples/client)
