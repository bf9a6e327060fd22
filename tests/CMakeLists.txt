find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# One executable and one ctest entry, so that its tests share the Cassandra nodes that they start.
# LABEL says what it needs: unit (nothing), node (one Cassandra node) or cluster (several).
function(onehop_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;LABEL" "SOURCES;LIBRARIES")
  add_executable(${test_NAME} ${test_SOURCES})
  target_link_libraries(${test_NAME} PRIVATE ${test_LIBRARIES} GTest::gmock_main rapidcheck)
  target_include_directories(${test_NAME} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  if(NOT test_LIBRARIES STREQUAL "onehop::proto_v4")
    onehop_precompile(${test_NAME})
  endif()
  add_test(NAME ${test_NAME} COMMAND ${test_NAME})
  set_tests_properties(${test_NAME} PROPERTIES LABELS ${test_LABEL} TIMEOUT 1200 ENVIRONMENT RC_PARAMS=seed=1)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
