add_library(fault_proxy STATIC fault_proxy.cpp)
target_link_libraries(fault_proxy PUBLIC onehop::async onehop::proto_v4)
target_include_directories(fault_proxy PUBLIC ${PROJECT_SOURCE_DIR}/tests)
onehop_precompile(fault_proxy)
