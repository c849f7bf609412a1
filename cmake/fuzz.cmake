# The fuzz targets. Every build replays the kept inputs as a test; scripts/fuzz builds the fuzzer.
enable_testing()
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.c)
list(FILTER fuzz_sources EXCLUDE REGEX "/(fuzzer|replay)\\.c$")

add_executable(fuzz_replay EXCLUDE_FROM_ALL tests/fuzz/replay.c ${fuzz_sources})
target_link_libraries(fuzz_replay PRIVATE core)
# The target unit_tests is made by a file that is read after this one.
cmake_language(DEFER CALL add_dependencies unit_tests fuzz_replay)
add_test(NAME fuzz_replay COMMAND fuzz_replay tests/fuzz/kept tests/fixtures/dumps
	tests/fixtures/legacy tests/fixtures/stacks WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

if(STACKTOP_SANITIZE MATCHES "fuzzer-no-link")
	add_executable(fuzzer EXCLUDE_FROM_ALL tests/fuzz/fuzzer.c ${fuzz_sources})
	target_link_libraries(fuzzer PRIVATE core)
	target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
