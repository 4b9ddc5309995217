foreach(tool compress dump synth)
  add_executable(iopro-${tool} ${tool}.cc)
  target_link_libraries(iopro-${tool} PRIVATE iopro-test-support)
endforeach()
