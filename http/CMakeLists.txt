onehop_layer(authority.cpp connection.cpp content.cpp etag.cpp exchange.cpp guard.cpp listeners.cpp parser.cpp
             problem.cpp range.cpp reader.cpp readiness.cpp router.cpp server.cpp socket.cpp target.cpp writer.cpp)
target_link_libraries(onehop_http PUBLIC onehop::async Boost::json)
onehop_precompile(onehop_http)

add_subdirectory(routes)
