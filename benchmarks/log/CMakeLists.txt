find_package(benchmark REQUIRED)

add_executable(log-benchmark EXCLUDE_FROM_ALL log_benchmark.cc)
target_link_libraries(log-benchmark PRIVATE ${allocator} iopro-test-support benchmark::benchmark)
