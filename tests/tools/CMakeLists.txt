add_executable(iopro-dump dump.cc)
target_link_libraries(iopro-dump PRIVATE iopro-core)

add_executable(iopro-synth synth.cc)
target_link_libraries(iopro-synth PRIVATE iopro-test-support)
