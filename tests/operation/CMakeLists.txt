# These tests use the programs as an operator does, and the benchmarks' driver to start them and to fill the stores.
set(environment PYTHONPATH=${PROJECT_SOURCE_DIR}/bench ONEHOP_TEST_BUILD=${PROJECT_BINARY_DIR}
                JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1)  # A private node then starts sooner.
foreach(name manual_test backup_test upgrade_test permissions_test)
  add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py --verbose)
  set_tests_properties(${name} PROPERTIES LABELS node TIMEOUT 1200 ENVIRONMENT "${environment}")
endforeach()

add_test(NAME alerts_test COMMAND promtool test rules ${CMAKE_CURRENT_SOURCE_DIR}/alerts_test.yml)
set_tests_properties(alerts_test PROPERTIES LABELS unit)
