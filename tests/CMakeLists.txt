find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(iopro-test-support STATIC ${support_sources})
target_link_libraries(iopro-test-support PUBLIC iopro-core)

add_custom_target(unit-tests)
add_dependencies(unit-tests iopro iopro-compress iopro-dump iopro-synth)

# add_unit_test(NAME SOURCE..): a program that is compiled as one unit.
function(add_unit_test name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                        UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE IOPRO_PROGRAM="${PROJECT_BINARY_DIR}/iopro"
                             IOPRO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE iopro-test-support iopro-formats GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name})
  add_dependencies(unit-tests ${name})
endfunction()

# The linker's tests share a fixture.
file(GLOB link_sources CONFIGURE_DEPENDS unit/link/*_test.cc)
add_unit_test(link_test ${link_sources})

# A program for each file is quick to rebuild, and one for all is quick to build from scratch.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.cc)
if(IOPRO_SANITIZE)
  add_unit_test(other_test ${unit_sources})
else()
  foreach(source ${unit_sources})
    cmake_path(GET source STEM test)
    add_unit_test(${test} ${source})
  endforeach()
endif()

add_subdirectory(tools)
add_subdirectory(vm)
add_subdirectory(fuzz)

# These need the program as it is installed, and ASan cannot run under a cap on its address space.
if(IOPRO_SANITIZE)
  return()
endif()
add_test(NAME layering COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layering)
add_test(NAME memory_cap COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/memory-cap ${PROJECT_BINARY_DIR}/iopro)
add_test(NAME install_package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install package ${PROJECT_BINARY_DIR})
