# Makes the files of ui/ part of the program; src/report/page/assets.h describes the table.
# The assembler reads them, so the build needs no tool of the web's.
set(ui_folder ${PROJECT_SOURCE_DIR}/ui)
file(GLOB_RECURSE ui_files CONFIGURE_DEPENDS ui/*.js ui/*.css ui/*.svg)

set(ui_source "#include \"report/page/assets.h\"\n\n")
set(ui_rows "")
foreach(file ${ui_files})
	file(RELATIVE_PATH name ${ui_folder} ${file})
	string(MAKE_C_IDENTIFIER "ui_${name}" symbol)
	string(APPEND ui_source "ASSET_EMBED(${symbol}, \"${file}\");\n")
	string(APPEND ui_rows "\t{\"${name}\", ${symbol}},\n")
endforeach()
string(APPEND ui_source "\nconst struct asset assets[] = {\n${ui_rows}\t{0},\n};\n")

# A compiler cache does not see what the assembler reads, so the source itself has to change.
set(ui_stamp ${PROJECT_BINARY_DIR}/ui_assets.c)
file(CONFIGURE OUTPUT ui_table.h CONTENT "${ui_source}")
file(CONFIGURE OUTPUT ui_stamp.cmake @ONLY CONTENT [[
set(hashes "")
foreach(file IN LISTS FILES)
	file(SHA256 "${file}" hash)
	string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
file(WRITE "@ui_stamp@" "#include \"ui_table.h\"\nextern int ui_${hash};\n")
]])
add_custom_command(OUTPUT ${ui_stamp} DEPENDS ${ui_files} VERBATIM COMMENT "Embedding ui/"
	COMMAND ${CMAKE_COMMAND} "-DFILES=${ui_files}" -P ui_stamp.cmake)
target_sources(core PRIVATE ${ui_stamp})
