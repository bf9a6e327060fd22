add_custom_target(fuzzers)

# onehop_fuzzer(name SOURCES ... [PARSERS ...] [LIBRARIES ...] [RUNS count] [OPTIONS libFuzzer flags...])
# With AddressSanitizer, a libFuzzer binary and a short, repeatable run of it. Otherwise the sources are only
# compiled, so that warnings and clang-tidy cover them.
#
# PARSERS are the files above proto_v4/ that it needs. Linking their layers would build most of onehop again.
function(onehop_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "RUNS" "SOURCES;PARSERS;LIBRARIES;OPTIONS")
  if(NOT fuzzer_RUNS)
    set(fuzzer_RUNS 100000)
  endif()

  if(ONEHOP_FUZZ)
    list(TRANSFORM fuzzer_PARSERS PREPEND ${PROJECT_SOURCE_DIR}/)
    add_executable(${name} ${fuzzer_SOURCES} ${fuzzer_PARSERS})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_test(NAME ${name} COMMAND ${name} -seed=1 -runs=${fuzzer_RUNS} ${fuzzer_OPTIONS})
    set_tests_properties(${name} PROPERTIES LABELS fuzz TIMEOUT 300)
  else()
    add_library(${name} OBJECT ${fuzzer_SOURCES})
  endif()
  target_link_libraries(${name} PRIVATE onehop::proto_v4 ${fuzzer_LIBRARIES})
  if(fuzzer_PARSERS)
    target_link_libraries(${name} PRIVATE onehop::async absl::strings Boost::json)
    target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:onehop::routes,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  add_dependencies(fuzzers ${name})
endfunction()

onehop_fuzzer(response_fuzzer SOURCES response_fuzzer.cpp
  OPTIONS -dict=${CMAKE_CURRENT_SOURCE_DIR}/response_fuzzer.dict)
onehop_fuzzer(value_fuzzer SOURCES value_fuzzer.cpp)
onehop_fuzzer(head_fuzzer SOURCES head_fuzzer.cpp
  PARSERS http/authority.cpp http/etag.cpp http/problem.cpp http/range.cpp http/target.cpp)
onehop_fuzzer(stored_fuzzer SOURCES stored_fuzzer.cpp
  PARSERS store/blob/record.cpp store/digest.cpp store/envelope.cpp
  LIBRARIES OpenSSL::Crypto PkgConfig::lz4 PkgConfig::xxhash)
onehop_fuzzer(series_fuzzer SOURCES series_fuzzer.cpp
  PARSERS http/problem.cpp http/routes/series/csv_input.cpp http/routes/series/csv_layout.cpp
          http/routes/series/json_input.cpp http/routes/series/prometheus.cpp http/routes/series/times.cpp
          store/digest.cpp store/series/batch.cpp store/series/block.cpp store/series/entries.cpp
          store/series/key.cpp store/series/segment.cpp store/series/selector.cpp
  LIBRARIES absl::time OpenSSL::Crypto PkgConfig::simdjson PkgConfig::snappy PkgConfig::xxhash PkgConfig::zstd
            ${csv_library} ${re2_LINK_LIBRARIES})
