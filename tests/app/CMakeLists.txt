add_library(test_server STATIC server.cpp)
target_link_libraries(test_server PUBLIC http_client onehop::node onehop::store GTest::gmock)
target_compile_definitions(test_server PRIVATE ONEHOP_PROGRAM="$<TARGET_FILE:onehop>")
add_dependencies(test_server onehop)
onehop_precompile(test_server)

onehop_test(NAME config_test LABEL unit SOURCES config_test.cpp LIBRARIES onehop::app)
target_compile_definitions(config_test PRIVATE ONEHOP_EXAMPLE_CONFIG="${PROJECT_SOURCE_DIR}/conf/onehop.toml")
onehop_test(NAME app_node_test LABEL node SOURCES access_test.cpp blobs_test.cpp operation_test.cpp
            LIBRARIES test_server onehop::app)
onehop_test(NAME app_cluster_test LABEL cluster SOURCES cluster_test.cpp LIBRARIES test_server)

add_test(NAME curl_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/curl_test.sh $<TARGET_FILE:onehop>)
set_tests_properties(curl_test PROPERTIES LABELS node TIMEOUT 1200)
