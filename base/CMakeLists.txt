onehop_layer(bytes.cpp)
target_link_libraries(onehop_base PUBLIC Boost::headers fmt::fmt)
