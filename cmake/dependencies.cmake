find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(mimalloc REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(re2 REQUIRED re2)  # Not as a target: its -pthread would not match the precompiled header.
pkg_check_modules(simdjson REQUIRED IMPORTED_TARGET simdjson)
pkg_check_modules(snappy REQUIRED IMPORTED_TARGET snappy)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_library(csv_library csv REQUIRED)

# Without its compiler flags, which differ from those of the precompiled header.
pkg_check_modules(gmime REQUIRED gmime-3.0)
add_library(onehop::gmime INTERFACE IMPORTED)
target_include_directories(onehop::gmime INTERFACE ${gmime_INCLUDE_DIRS})
target_link_libraries(onehop::gmime INTERFACE ${gmime_LINK_LIBRARIES})

find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(PostgreSQL REQUIRED)

# Debian's libphonenumber-dev cannot be installed beside Boost 1.81, so scripts/setup unpacks its headers.
find_path(phonenumber_headers phonenumbers/phonenumberutil.h
          HINTS ${PROJECT_SOURCE_DIR}/build/phonenumber/usr/include REQUIRED)
find_library(phonenumber_library NAMES phonenumber libphonenumber.so.8 REQUIRED)
find_library(protobuf_library protobuf REQUIRED)
add_library(onehop::phonenumber INTERFACE IMPORTED)
target_include_directories(onehop::phonenumber INTERFACE ${phonenumber_headers})
target_link_libraries(onehop::phonenumber INTERFACE ${phonenumber_library} ${protobuf_library})

# Coroutine frames and network buffers come and go with every request. The sanitizers bring their own malloc.
add_library(onehop::allocator INTERFACE IMPORTED)
if(NOT ONEHOP_SANITIZE)
  target_link_libraries(onehop::allocator INTERFACE mimalloc)
endif()
