if(ONEHOP_SANITIZE)
  set(sanitize -DCMAKE_CXX_FLAGS=-fsanitize=${ONEHOP_SANITIZE})
endif()
add_test(NAME package_test
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/example_test.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/examples/client
                 -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} ${sanitize})
set_tests_properties(package_test PROPERTIES LABELS node TIMEOUT 1200)
