add_executable(onehop-bench-client client.cpp)
target_link_libraries(onehop-bench-client PRIVATE onehop::allocator onehop::net CLI11::CLI11)
onehop_precompile(onehop-bench-client)
