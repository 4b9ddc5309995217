# Compiles the BPF programs and embeds them in `target` as libbpf skeletons. They declare the kernel
# types that they need themselves, so the build does not depend on any kernel.
function(add_bpf_programs target)
  find_program(BPF_CLANG NAMES clang-14 clang REQUIRED)
  find_program(BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)
  # libbpf's and the kernel's headers are the same for every architecture, so take this machine's.
  execute_process(COMMAND ${BPF_CLANG} -print-multiarch OUTPUT_VARIABLE multiarch
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(architecture x86)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
    set(architecture arm64)
  endif()

  set(sources ${PROJECT_SOURCE_DIR}/profiler-core/sources/bpf/programs)
  set(uapi ${PROJECT_SOURCE_DIR}/kernel-patches/src/include/uapi)
  set(output ${PROJECT_BINARY_DIR}/generated)
  file(GLOB headers CONFIGURE_DEPENDS ${sources}/*.h)
  file(MAKE_DIRECTORY ${output})
  # The recorder's programs come in two forms, for kernels with and without bpf_rdonly_cast().
  foreach(name iopro_casting iopro_peeking survey)
    string(REGEX REPLACE "_.*" "" source ${name})
    string(COMPARE EQUAL ${name} iopro_casting can_cast)
    # Linking the one object drops its DWARF, and keeps the BTF that was made from that.
    add_custom_command(
      OUTPUT ${output}/${name}.skel.h
      COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall $<$<BOOL:${IOPRO_WERROR}>:-Werror>
              -D__TARGET_ARCH_${architecture} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -I${uapi}
              -DCAN_CAST=${can_cast} -idirafter /usr/include/${multiarch}
              -c ${sources}/${source}.bpf.c -o ${name}.full.o
      COMMAND ${BPFTOOL} gen object ${name}.bpf.o ${name}.full.o
      COMMAND ${BPFTOOL} gen skeleton ${name}.bpf.o name ${name}_bpf > ${name}.skel.h
      DEPENDS ${sources}/${source}.bpf.c ${headers} ${uapi}/linux/iopro.h
      WORKING_DIRECTORY ${output}
      COMMAND_EXPAND_LISTS)
    list(APPEND skeletons ${output}/${name}.skel.h)
  endforeach()
  add_custom_target(bpf-programs DEPENDS ${skeletons})
  add_dependencies(${target} bpf-programs)
  target_include_directories(${target} SYSTEM PRIVATE ${output})

  pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
  target_link_libraries(${target} PUBLIC PkgConfig::bpf)
  if(IOPRO_STATIC)
    target_link_libraries(${target} PUBLIC ${bpf_STATIC_LIBRARIES})
  endif()
endfunction()
