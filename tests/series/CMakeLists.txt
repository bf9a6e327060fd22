onehop_test(NAME series_logic_test LABEL unit SOURCES logic_test.cpp LIBRARIES onehop::routes PkgConfig::snappy)
onehop_test(NAME series_node_test LABEL node SOURCES model_test.cpp server_test.cpp
            LIBRARIES test_server fault_proxy absl::time)
target_compile_definitions(series_node_test PRIVATE ONEHOP_PROGRAM="$<TARGET_FILE:onehop>")
