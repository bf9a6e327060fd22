onehop_layer(access.cpp authority.cpp connection.cpp content.cpp etag.cpp exchange.cpp guard.cpp listeners.cpp
             parser.cpp problem.cpp range.cpp reader.cpp readiness.cpp router.cpp server.cpp socket.cpp target.cpp
             tls.cpp writer.cpp)
target_link_libraries(onehop_http PUBLIC onehop::async Boost::json PRIVATE OpenSSL::SSL)
onehop_precompile(onehop_http)

add_subdirectory(routes)
