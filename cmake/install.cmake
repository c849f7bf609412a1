# What `make install` installs, and the Debian package that holds the same files.
include(GNUInstallDirs)

install(TARGETS stacktop)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The stacktop authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "shows where time, memory and waiting go")
set(CPACK_PACKAGE_DESCRIPTION "\
stacktop reads profiles and stack dumps, records running processes, and shows
them as tables, call graphs and flame graphs. It takes the flags of pprof and
prints the same reports.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded on first use, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, libdebuginfod1, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, graphviz")
include(CPack)
