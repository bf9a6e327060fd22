onehop_layer(asio.cpp scope.cpp task.cpp)
target_link_libraries(onehop_async PUBLIC onehop::base spdlog::spdlog Threads::Threads)
target_compile_definitions(onehop_async PUBLIC BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED)

file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(onehop_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
set_target_properties(onehop_precompiled PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(onehop_precompiled PRIVATE onehop::async)
target_precompile_headers(onehop_precompiled PRIVATE
  <algorithm> <chrono> <deque> <functional> <map> <memory> <optional> <string> <unordered_map> <variant> <vector>
  <boost/asio/co_spawn.hpp> <boost/asio/io_context.hpp> <boost/asio/ip/tcp.hpp> <boost/asio/post.hpp>
  <boost/asio/steady_timer.hpp> <boost/asio/use_awaitable.hpp> <boost/intrusive/list.hpp> <spdlog/spdlog.h>)
# ccache can reuse a precompiled header only if it holds no timestamps.
target_compile_options(onehop_precompiled PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
