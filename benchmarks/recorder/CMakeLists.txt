# The programs behind benchmarks/overhead.
find_package(benchmark REQUIRED)
pkg_check_modules(uring REQUIRED IMPORTED_TARGET liburing)

add_executable(recorder-workload EXCLUDE_FROM_ALL workload.cc)
target_link_libraries(recorder-workload PRIVATE PkgConfig::uring)

add_executable(recorder-write-path EXCLUDE_FROM_ALL write_path.cc)
target_include_directories(recorder-write-path SYSTEM PRIVATE
                           ${PROJECT_SOURCE_DIR}/kernel-patches/src/include/uapi
                           ${PROJECT_SOURCE_DIR}/kernel-patches/src/kernel)
target_link_libraries(recorder-write-path PRIVATE benchmark::benchmark_main)
