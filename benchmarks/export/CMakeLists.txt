find_package(benchmark REQUIRED)

add_executable(export-benchmark EXCLUDE_FROM_ALL export_benchmark.cc)
target_link_libraries(export-benchmark PRIVATE ${allocator} iopro-test-support iopro-exporters
                      benchmark::benchmark)
