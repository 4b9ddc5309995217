add_executable(archiver slow-commits/archiver.cc)
target_compile_options(archiver PRIVATE -g)
