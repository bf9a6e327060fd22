onehop_test(NAME http_test LABEL unit LIBRARIES onehop::http
            SOURCES client.cpp content_test.cpp fixture.cpp limits_test.cpp protocol_test.cpp routing_test.cpp)
if(ONEHOP_SANITIZE MATCHES undefined)
  set_source_files_properties(limits_test.cpp PROPERTIES COMPILE_DEFINITIONS ONEHOP_UBSAN)
endif()
