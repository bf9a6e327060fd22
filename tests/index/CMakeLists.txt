onehop_test(NAME index_node_test LABEL node SOURCES routes_test.cpp store_test.cpp LIBRARIES test_server fault_proxy)
onehop_test(NAME index_cluster_test LABEL cluster SOURCES cluster_test.cpp LIBRARIES onehop::store onehop::node fault_proxy)
