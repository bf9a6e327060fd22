onehop_test(NAME http_test LABEL unit LIBRARIES onehop::http
            SOURCES client.cpp content_test.cpp fixture.cpp limits_test.cpp protocol_test.cpp routing_test.cpp)
