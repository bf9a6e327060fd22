cmake_minimum_required(VERSION 3.25)
project(songs LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(onehop 0.1 REQUIRED)
endif()

add_executable(songs songs.cpp)
target_link_libraries(songs PRIVATE onehop::net)
