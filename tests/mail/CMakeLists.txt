onehop_test(NAME mail_node_test LABEL node SOURCES mail_test.cpp collector_test.cpp LIBRARIES test_server fault_proxy)
onehop_test(NAME mail_cluster_test LABEL cluster SOURCES cluster_test.cpp LIBRARIES test_server)
target_compile_definitions(mail_node_test PRIVATE ONEHOP_REFERENCE_PARSER="${CMAKE_CURRENT_SOURCE_DIR}/reference.py")
target_compile_definitions(mail_cluster_test PRIVATE ONEHOP_PROGRAM="$<TARGET_FILE:onehop>")

onehop_fuzzer(message_fuzzer SOURCES message_fuzzer.cpp RUNS 30000
  PARSERS store/mail/base64_lines.cpp store/mail/gmime.cpp store/mail/parts.cpp store/mail/split.cpp
  LIBRARIES onehop::gmime OpenSSL::Crypto
  OPTIONS -dict=${CMAKE_CURRENT_SOURCE_DIR}/message_fuzzer.dict)
