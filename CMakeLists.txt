cmake_minimum_required(VERSION 3.22)
project(stacktop VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(STACKTOP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
# Off for users, whose compiler may be newer than any that has seen this code.
option(STACKTOP_WERROR "Make warnings errors" OFF)

add_compile_definitions(_GNU_SOURCE STACKTOP_VERSION="${PROJECT_VERSION}")
# Fused multiply-adds would change the last digit of some reports.
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral
	-Wno-missing-field-initializers $<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes>
	$<$<BOOL:${STACKTOP_WERROR}>:-Werror> -ffp-contract=off -ffunction-sections -fdata-sections)
# So that guards run when memory_try() unwinds.
add_compile_options(-fexceptions)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)
if(STACKTOP_SANITIZE)
	add_compile_options(-fsanitize=${STACKTOP_SANITIZE} -fno-sanitize-recover=all
		-fno-omit-frame-pointer)
	add_link_options(-fsanitize=${STACKTOP_SANITIZE})
else()
	add_link_options(-static-libstdc++ -static-libgcc)
endif()

# Each start reads all relocations, and packed ones are far smaller.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,--fatal-warnings -Wl,-z,pack-relative-relocs)
check_c_source_compiles("#include <features.h>
	_Static_assert(__GLIBC_PREREQ(2, 36), \"\"); int main(void) {}" can_pack_relocations)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
add_link_options($<$<BOOL:${can_pack_relocations}>:-Wl,-z,pack-relative-relocs>)

# Since 2023, RE2 needs dozens of Abseil's libraries.
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED QUIET re2)
list(FILTER re2_STATIC_LIBRARIES INCLUDE REGEX "^(re2|absl_)")

# Each shared library adds to the start-up time, so those whose licence allows it are linked in.
set(libraries)
foreach(name deflate zstd lzma ${re2_STATIC_LIBRARIES} iberty jansson yaml sqlite3 edit ncursesw tinfo bsd md)
	find_library(${name}_library NAMES lib${name}.a ${name} REQUIRED)
	list(APPEND libraries ${${name}_library})
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.cc)
list(FILTER sources EXCLUDE REGEX "/src/cli/main\\.c$")
# The kernel maps code in runs of pages, so what a plain report calls is kept together.
set(usual_sources ${sources})
list(FILTER usual_sources INCLUDE REGEX "/src/(analysis(/graph)?|base|cli(/args|/cmd)?|codec|driver|\
format(/pprof)?|model|report(/graph|/text)?|source|transform(/merge)?)/[^/]*$")
list(REMOVE_ITEM sources ${usual_sources})
add_library(core OBJECT ${usual_sources} ${sources})
target_include_directories(core PUBLIC src)
# xxHash needs its loops unrolled.
set_source_files_properties(src/base/hash.c src/base/hash_avx2.c PROPERTIES COMPILE_OPTIONS -O3)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
	set_property(SOURCE src/base/hash_avx2.c APPEND PROPERTY COMPILE_OPTIONS -mavx2)
endif()
target_link_libraries(core PUBLIC ${libraries} isal m pthread dl)

add_executable(stacktop src/cli/main.c)
target_link_libraries(stacktop PRIVATE core)

file(GLOB parts CONFIGURE_DEPENDS cmake/*.cmake)
foreach(part ${parts})
	include(${part})
endforeach()
