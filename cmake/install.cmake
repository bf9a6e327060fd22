# The server, with all that it needs but libraries and a JVM: cmake --install build --component server
set(data_dir ${CMAKE_INSTALL_DATADIR}/onehop)

# The service's configuration is the example, with a data directory that does not depend on where one stands.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS conf/onehop.toml)
file(READ conf/onehop.toml example)
string(REPLACE [["onehop-data"]] [["/var/lib/onehop"]] example "${example}")
file(WRITE ${PROJECT_BINARY_DIR}/onehop.toml "${example}")

file(GLOB jar_list CONFIGURE_DEPENDS node/jars/5.0.*.sha256)
cmake_path(GET jar_list STEM LAST_ONLY cassandra_version)

install(TARGETS onehop COMPONENT server)
install(DIRECTORY build/cassandra/${cassandra_version} DESTINATION ${data_dir}/cassandra COMPONENT server)
install(FILES ${PROJECT_BINARY_DIR}/onehop.toml conf/alerts.yml DESTINATION ${data_dir} COMPONENT server)
install(FILES conf/onehop.service DESTINATION lib/systemd/system COMPONENT server)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC COMPONENT server)
install(DIRECTORY docs TYPE DOC COMPONENT server)
install(DIRECTORY conf TYPE DOC COMPONENT server PATTERN debian EXCLUDE)  # The manual links to it.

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
# A program that asks for 0.1 must find 0.2 too.
write_basic_package_version_file(onehop-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/onehop-config.cmake ${PROJECT_BINARY_DIR}/onehop-config-version.cmake
        DESTINATION ${package_dir} COMPONENT client)

add_subdirectory(examples/client)
