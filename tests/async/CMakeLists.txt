onehop_test(NAME async_test LABEL unit SOURCES async_test.cpp LIBRARIES onehop::async)
