# `cmake --install`, and the Debian package that `cpack` makes of the same files.
include(GNUInstallDirs)

install(TARGETS iopro)
install(FILES README.md KERNELS.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY kernel-patches DESTINATION ${CMAKE_INSTALL_DATADIR}/iopro USE_SOURCE_PERMISSIONS)
# systemd looks under lib whatever the architecture. Nothing enables the unit.
install(FILES packaging/iopro-metrics.service DESTINATION lib/systemd/system)

# The program writes its own man pages and completion, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_BINARY_DIR}/manual)
  add_custom_command(TARGET iopro POST_BUILD COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual}
                     COMMAND iopro manual ${manual} VERBATIM)
  install(DIRECTORY ${manual}/man1 TYPE MAN)
  install(FILES ${manual}/bash/iopro DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's zsh looks in one folder under /usr, and in another under /usr/local.
  install(FILES ${manual}/zsh/_iopro DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
  install(FILES ${manual}/zsh/_iopro DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The IOPro project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "storage I/O profiler, from the system call to the disk")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Tells who caused each disk write, and where each call spent its time. It\nrecords an unmodified kernel through BPF, or a kernel with IOPro's patches,\nand it reads blktrace recordings.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gnuplot-nox | gnuplot, sqlite3")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "blktrace, ffmpeg, gtkwave, patch")
# Whatever the builder's umask is.
set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
