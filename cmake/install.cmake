# What `make install` installs, and the Debian package that holds the same files.
include(GNUInstallDirs)

# The program writes its own manual page and completion scripts, from its tables.
set(share ${CMAKE_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${share})
add_custom_command(OUTPUT ${share}/stacktop.1.gz ${share}/stacktop ${share}/_stacktop
	COMMAND stacktop -manual > ${share}/stacktop.1
	COMMAND gzip --force --no-name ${share}/stacktop.1
	COMMAND stacktop -completion=bash > ${share}/stacktop
	COMMAND stacktop -completion=zsh > ${share}/_stacktop
	DEPENDS stacktop
	COMMENT "Writing the manual page and the completion scripts")
add_custom_target(manual ALL DEPENDS ${share}/stacktop.1.gz)

install(TARGETS stacktop)
install(FILES ${share}/stacktop.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${share}/stacktop DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in a different folder under /usr, and the prefix is known only on installing.
install(CODE [[
	set(zsh_folder site-functions)
	if(CMAKE_INSTALL_PREFIX MATCHES "(^|/)usr$" AND EXISTS /etc/debian_version)
		set(zsh_folder vendor-completions)
	endif()
]])
install(FILES ${share}/_stacktop DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/\${zsh_folder}")
install(FILES README.md NOTICE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES packaging/stacktop-agent.service packaging/stacktop-collect.service
	packaging/stacktop-serve.service DESTINATION ${CMAKE_INSTALL_DOCDIR}/packaging)
# The notices of the libraries that are linked in.
foreach(name absl bsd deflate edit iberty jansson lzma md ncurses re2 sqlite3 xxhash yaml zstd)
	set(notice /usr/share/doc/lib${name}-dev/copyright)
	if(EXISTS ${notice})
		file(REAL_PATH ${notice} notice)
		install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME lib${name})
	endif()
endforeach()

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
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, libdebuginfod1, libdw1, libmicrohttpd12")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils, graphviz")
include(CPack)
