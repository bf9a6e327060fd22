onehop_test(NAME contacts_node_test LABEL node SOURCES store_test.cpp routes_test.cpp races_test.cpp live_test.cpp
            LIBRARIES test_server fault_proxy onehop::phonenumber Boost::url)
target_compile_definitions(contacts_node_test PRIVATE ONEHOP_PROGRAM="$<TARGET_FILE:onehop>")
