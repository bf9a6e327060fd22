onehop_test(NAME proto_v4_test LABEL unit
  SOURCES requests_test.cpp responses_test.cpp values_test.cpp
  LIBRARIES onehop::proto_v4)
