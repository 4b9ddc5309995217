# Programs that the guest tests run. They share no code with what they test.
add_custom_target(vm-workloads)
file(GLOB workload_sources CONFIGURE_DEPENDS workloads/*.cc)
foreach(source ${workload_sources})
  cmake_path(GET source STEM stem)
  string(REPLACE "_" "-" program ${stem})
  add_executable(${program} ${source})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/vm)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${program} PRIVATE -O0)
  # Loading shared libraries is slow under emulation.
  target_link_options(${program} PRIVATE -static)
  add_dependencies(vm-workloads ${program})
endforeach()
