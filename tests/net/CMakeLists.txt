onehop_test(NAME net_node_test LABEL node SOURCES connect_test.cpp faults_test.cpp statements_test.cpp LIBRARIES onehop::node fault_proxy)
onehop_test(NAME net_logic_test LABEL unit SOURCES logic_test.cpp LIBRARIES onehop::net)
onehop_test(NAME net_routing_test LABEL cluster SOURCES routing_test.cpp LIBRARIES onehop::node)
