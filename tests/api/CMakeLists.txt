# The real program as clients, browsers and operators meet it. scripts/setup makes the Python environment.
add_test(NAME api_test COMMAND ${PROJECT_SOURCE_DIR}/build/test-venv/bin/python -m unittest --verbose
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(api_test PROPERTIES LABELS node TIMEOUT 1200
                     ENVIRONMENT "ONEHOP_TEST_BUILD=${PROJECT_BINARY_DIR};ONEHOP_TEST_SANITIZE=${ONEHOP_SANITIZE}")
