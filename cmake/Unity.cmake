# Compiles each folder of a target as one unit, as headers are most of the compiler's work. The
# linker is one unit with all its folders, so that its parts are inlined into each other.
#
# The build with sanitisers, which clang-tidy also reads, is mostly made from scratch, so it has few
# and large units. `top` stays apart there because of curses's macros.
function(compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(source MATCHES "/profiler-core/link/")
      set(group link)
    elseif(IOPRO_SANITIZE AND source MATCHES "/profiler-core/sources/")
      set(group sources)
    elseif(IOPRO_SANITIZE AND NOT group STREQUAL top)
      set(group rest)
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()
