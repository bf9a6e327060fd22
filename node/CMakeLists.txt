onehop_layer(
  access.cpp agreement.cpp certificates.cpp cluster.cpp config.cpp files.cpp heap.cpp installation.cpp jvm.cpp
  log.cpp login.cpp node.cpp ports.cpp private_directory.cpp private_node.cpp process.cpp spawn.cpp)
target_link_libraries(onehop_node PUBLIC onehop::net PRIVATE absl::strings Boost::json)
onehop_precompile(onehop_node)

add_executable(onehop-cluster cluster_main.cpp)
target_link_libraries(onehop-cluster PRIVATE onehop::node Boost::json CLI11::CLI11)

# Programs look for the jars beside themselves, and scripts/fetch-cassandra puts them in build/.
file(REAL_PATH ${PROJECT_SOURCE_DIR}/build default_build)
file(REAL_PATH ${PROJECT_BINARY_DIR} this_build)
if(NOT this_build STREQUAL default_build)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/build/cassandra ${PROJECT_BINARY_DIR}/cassandra SYMBOLIC)
endif()
