add_executable(private_node_owner owner.cpp)
target_link_libraries(private_node_owner PRIVATE onehop::node)

onehop_test(NAME process_test LABEL unit SOURCES process_test.cpp LIBRARIES onehop::node)
onehop_test(NAME launcher_cluster_test LABEL cluster SOURCES cluster_test.cpp LIBRARIES onehop::node)
onehop_test(NAME private_node_test LABEL node SOURCES private_node_test.cpp LIBRARIES onehop::node)
target_compile_definitions(private_node_test PRIVATE ONEHOP_NODE_OWNER="$<TARGET_FILE:private_node_owner>")
add_dependencies(private_node_test private_node_owner)
