cmake_minimum_required(VERSION 3.25)
project(onehop VERSION 0.2.1 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  message(FATAL_ERROR "GCC ${CMAKE_CXX_COMPILER_VERSION} destroys temporaries twice inside co_await expressions. "
                      "Use clang 19 (cmake --preset release) or GCC 13 or later.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion)

set(ONEHOP_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
if(ONEHOP_SANITIZE)
  add_compile_options(-fsanitize=${ONEHOP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ONEHOP_SANITIZE})
endif()
if(ONEHOP_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # The fuzzers steer by the coverage of the libraries that they link.
  set(ONEHOP_FUZZ ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/dependencies.cmake)
include(cmake/layer.cmake)
enable_testing()

# From the bottom up: a folder may use only those before it.
foreach(folder base async proto_v4 net node store http app tests bench)
  add_subdirectory(${folder})
endforeach()
include(cmake/install.cmake)
