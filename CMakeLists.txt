cmake_minimum_required(VERSION 3.25)
project(iopro VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(IOPRO_STATIC "Link statically" OFF)
option(IOPRO_WERROR "Treat warnings as errors" OFF)
option(IOPRO_SANITIZE "Build with ASan, UBSan and libFuzzer; needs clang" OFF)
if(IOPRO_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers} -fsanitize=fuzzer-no-link)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${IOPRO_WERROR}>:-Werror>)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
if(IOPRO_STATIC)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  add_link_options(-static)
  # Debian's CMake files name only the shared libraries, and it has no static fmt.
  pkg_check_modules(absl REQUIRED IMPORTED_TARGET absl_btree absl_flat_hash_map absl_flat_hash_set
                    absl_inlined_vector absl_strings)
  set(base_libraries PkgConfig::absl fmt::fmt-header-only)
else()
  find_package(absl REQUIRED)
  set(base_libraries absl::btree absl::flat_hash_map absl::flat_hash_set absl::inlined_vector
                     absl::strings fmt::fmt)
endif()
# For programs only. Sanitisers bring their own, and Debian has no static one.
if(NOT IOPRO_STATIC)
  find_package(mimalloc REQUIRED)
  add_library(iopro-allocator OBJECT cli/allocator/operator_new.cc)
  target_include_directories(iopro-allocator PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(iopro-allocator PUBLIC mimalloc fmt::fmt)
  set(allocator $<$<NOT:$<BOOL:${IOPRO_SANITIZE}>>:iopro-allocator>)
endif()
find_package(GIF REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(curses REQUIRED IMPORTED_TARGET ncursesw tinfo)
pkg_check_modules(event REQUIRED IMPORTED_TARGET libevent_extra libevent_core)
pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
# Debian's shared libarchive loads libxml2 and ICU, 35 MB that no format of ours needs, at every
# start. So the static one is taken where there is one.
pkg_check_modules(archive REQUIRED libarchive)
find_library(archive_library NAMES libarchive.a archive HINTS ${archive_LIBRARY_DIRS} REQUIRED)
set(archive_libraries ${archive_library})
if(archive_library MATCHES "\\.a$")
  list(REMOVE_ITEM archive_STATIC_LIBRARIES archive acl xml2)
  list(APPEND archive_libraries -Wl,--as-needed ${archive_STATIC_LIBRARIES})
endif()
# For stacks: libdw reads unwind tables and debug information, and libiberty demangles names.
pkg_check_modules(dw REQUIRED IMPORTED_TARGET libdw)
find_library(iberty_library iberty REQUIRED)
set(stack_libraries PkgConfig::dw ${iberty_library})
if(IOPRO_STATIC)
  list(APPEND stack_libraries ${dw_STATIC_LIBRARIES})
endif()

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS profiler-core/*.cc)
add_library(iopro-core STATIC ${core_sources})
target_include_directories(iopro-core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(iopro-core SYSTEM PUBLIC kernel-patches/src/include/uapi)
target_link_libraries(iopro-core PUBLIC ${base_libraries} PkgConfig::seccomp PkgConfig::zstd
                      ${stack_libraries} ${archive_libraries} Threads::Threads)
target_include_directories(iopro-core SYSTEM PRIVATE ${archive_INCLUDE_DIRS})
target_link_directories(iopro-core PUBLIC ${archive_STATIC_LIBRARY_DIRS})
include(cmake/Bpf.cmake)
add_bpf_programs(iopro-core)
# The linker is many small functions in one unit, where GCC's usual limits stop inlining early.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(iopro-core PRIVATE -O3 -fno-math-errno --param=inline-unit-growth=400
                         --param=large-function-growth=400 --param=max-inline-insns-auto=100)
endif()
# The core has the parsers, and does most of the tests' work. Optimising the rest would take longer
# than it saves.
if(IOPRO_SANITIZE)
  target_compile_options(iopro-core PRIVATE -O1 -fsanitize=fuzzer-no-link)
endif()
# Without it, a prefetch for writing becomes one for reading.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(iopro-core PRIVATE -mprfchw)
endif()

file(GLOB_RECURSE exporter_sources CONFIGURE_DEPENDS exporters/*.cc vcd/*.cc)
add_library(iopro-exporters STATIC ${exporter_sources})
target_link_libraries(iopro-exporters PRIVATE PkgConfig::curses PkgConfig::event)
target_link_libraries(iopro-exporters PUBLIC iopro-core nlohmann_json::nlohmann_json
                      SQLite::SQLite3 GIF::GIF ZLIB::ZLIB)
include(cmake/Html.cmake)
add_html_page(iopro-exporters)

# The list of export formats is the one place that knows every exporter.
add_library(iopro-formats STATIC cli/formats/formats.cc)
target_link_libraries(iopro-formats PUBLIC iopro-exporters)

# Every database carries these views, so the program holds their text.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS exporters/db/sqlite/views.sql)
file(READ exporters/db/sqlite/views.sql sqlite_views)
file(CONFIGURE OUTPUT generated/sqlite_views.inc CONTENT "R\"sql(@sqlite_views@)sql\"\n" @ONLY)
target_include_directories(iopro-exporters PRIVATE ${PROJECT_BINARY_DIR}/generated)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(iopro ${cli_sources})
target_compile_definitions(iopro PRIVATE IOPRO_RELEASE="${PROJECT_VERSION}")
target_link_libraries(iopro PRIVATE ${allocator} iopro-formats CLI11::CLI11)

include(cmake/Unity.cmake)
foreach(target iopro-core iopro-exporters iopro)
  compile_by_folder(${target})
endforeach()

include(cmake/Install.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
  add_subdirectory(benchmarks/recorder)
  add_subdirectory(benchmarks/log)
  add_subdirectory(benchmarks/export)
elseif(CMAKE_CROSSCOMPILING)
  add_subdirectory(tests/vm EXCLUDE_FROM_ALL)
endif()
