# The script of -flamegraph becomes a C string.
set(script ${CMAKE_SOURCE_DIR}/src/report/export/flamegraph_script.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
file(READ ${script} digits HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters ${digits})
file(CONFIGURE OUTPUT flamegraph_script.c CONTENT "const char flamegraph_script[] = {@characters@0};\n"
	@ONLY)
target_sources(core PRIVATE ${CMAKE_BINARY_DIR}/flamegraph_script.c)
