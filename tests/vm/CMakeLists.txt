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

# Built as a distribution would build them, for the tests of stacks.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT IOPRO_STATIC)
  add_executable(known-stacks workloads/optimised/known_stacks.cc)
  add_library(stacks-plugin MODULE workloads/optimised/plugin.cc)
  foreach(target known-stacks stacks-plugin)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/vm
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/vm)
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_options(${target} PRIVATE -O2 -g -fomit-frame-pointer)
    add_dependencies(vm-workloads ${target})
  endforeach()
endif()
