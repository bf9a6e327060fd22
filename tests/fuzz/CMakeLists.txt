add_custom_target(fuzzers)

# onehop_fuzzer(name SOURCES ... LIBRARIES ... [RUNS count] [OPTIONS libFuzzer flags...])
# With AddressSanitizer, a libFuzzer binary and a short, repeatable run of it. Otherwise the sources are only
# compiled, so that warnings and clang-tidy cover them.
function(onehop_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "RUNS" "SOURCES;LIBRARIES;OPTIONS")
  if(NOT fuzzer_RUNS)
    set(fuzzer_RUNS 100000)
  endif()

  if(ONEHOP_FUZZ)
    add_executable(${name} ${fuzzer_SOURCES})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=${fuzzer_RUNS} ${fuzzer_OPTIONS})
    set_tests_properties(${name} PROPERTIES LABELS fuzz TIMEOUT 300)
  else()
    add_library(${name} OBJECT ${fuzzer_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE ${fuzzer_LIBRARIES})
  add_dependencies(fuzzers ${name})
endfunction()

onehop_fuzzer(response_fuzzer SOURCES response_fuzzer.cpp LIBRARIES onehop::proto_v4
  OPTIONS -dict=${CMAKE_CURRENT_SOURCE_DIR}/response_fuzzer.dict)
onehop_fuzzer(value_fuzzer SOURCES value_fuzzer.cpp LIBRARIES onehop::proto_v4)
onehop_fuzzer(head_fuzzer SOURCES head_fuzzer.cpp LIBRARIES onehop::http)
onehop_fuzzer(stored_fuzzer SOURCES stored_fuzzer.cpp LIBRARIES onehop::store)
onehop_fuzzer(series_fuzzer SOURCES series_fuzzer.cpp LIBRARIES onehop::routes PkgConfig::snappy)
