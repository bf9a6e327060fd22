onehop_layer(address.cpp blocking.cpp cluster.cpp connection.cpp error.cpp execution.cpp frame_reader.cpp metadata.cpp
             multiplexer.cpp node.cpp plan.cpp retry.cpp ring.cpp session.cpp statement_log.cpp statements.cpp token.cpp
             transport.cpp work.cpp)
target_link_libraries(onehop_net PUBLIC onehop::async onehop::proto_v4 PRIVATE Boost::url OpenSSL::SSL absl::strings)
set_source_files_properties(connection.cpp PROPERTIES COMPILE_DEFINITIONS ONEHOP_VERSION="${PROJECT_VERSION}")
onehop_precompile(onehop_net)
