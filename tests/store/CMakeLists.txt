onehop_test(NAME store_logic_test LABEL unit SOURCES logic_test.cpp LIBRARIES onehop::store)
onehop_test(NAME store_node_test LABEL node SOURCES blobs_test.cpp rules_test.cpp
            LIBRARIES onehop::store onehop::node fault_proxy)
