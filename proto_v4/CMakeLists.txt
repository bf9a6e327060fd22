onehop_layer(data_type.cpp frame.cpp requests.cpp responses.cpp scalars.cpp server_error.cpp wire.cpp)
target_link_libraries(onehop_proto_v4 PUBLIC onehop::base PRIVATE PkgConfig::lz4)
