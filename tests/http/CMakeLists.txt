add_library(http_client STATIC client.cpp)
target_link_libraries(http_client PUBLIC onehop::http GTest::gtest)
target_include_directories(http_client PUBLIC ${PROJECT_SOURCE_DIR}/tests)
onehop_precompile(http_client)

onehop_test(NAME http_test LABEL unit LIBRARIES http_client
            SOURCES content_test.cpp fixture.cpp limits_test.cpp protocol_test.cpp routing_test.cpp)
if(ONEHOP_SANITIZE MATCHES undefined)
  set_source_files_properties(limits_test.cpp PROPERTIES COMPILE_DEFINITIONS ONEHOP_UBSAN)
endif()
