find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(iopro-test-support STATIC ${support_sources})
target_link_libraries(iopro-test-support PUBLIC iopro-core)

add_custom_target(unit-tests)
add_dependencies(unit-tests iopro iopro-compress iopro-dump iopro-synth)

# One program per file, so that ctest runs them side by side.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.cc)
foreach(source ${unit_sources})
  cmake_path(GET source STEM test)
  add_executable(${test} ${source})
  set_target_properties(${test} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(${test} PRIVATE -O0)
  target_compile_definitions(${test} PRIVATE IOPRO_PROGRAM="${PROJECT_BINARY_DIR}/iopro"
                             IOPRO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${test} PRIVATE iopro-test-support iopro-formats GTest::gmock_main)
  add_test(NAME ${test} COMMAND ${test})
  add_dependencies(unit-tests ${test})
endforeach()

# The linker's tests share a fixture, and are compiled as one unit.
file(GLOB link_sources CONFIGURE_DEPENDS unit/link/*_test.cc)
add_executable(link_test ${link_sources})
set_target_properties(link_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(link_test PRIVATE -O0)
target_link_libraries(link_test PRIVATE iopro-test-support GTest::gmock_main)
add_test(NAME link_test COMMAND link_test)
add_dependencies(unit-tests link_test)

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
