# A toolchain file for a static arm64 build. IOPRO_ARM64_LIBRARIES is a folder in which Debian's
# arm64 -dev packages are unpacked; `scripts/build --arch arm64` makes it.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(IOPRO_STATIC ON CACHE BOOL "")
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES IOPRO_ARM64_LIBRARIES)

# Libraries come from there alone. Header-only ones are this machine's.
set(CMAKE_FIND_ROOT_PATH ${IOPRO_ARM64_LIBRARIES})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${IOPRO_ARM64_LIBRARIES})
set(ENV{PKG_CONFIG_LIBDIR} ${IOPRO_ARM64_LIBRARIES}/usr/lib/aarch64-linux-gnu/pkgconfig)

# GCC 12 sees an overrun in fmt's own code, which a static build inlines.
add_compile_options(-Wno-array-bounds)
