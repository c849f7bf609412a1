// object/elf/elfutils.h: libelf and libdw, which are loaded when the first ELF file is opened.
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>

#include "base/library.h"

#define ELFUTILS_FUNCTIONS(DO)                                                                     \
	DO(dwarf_attr)                                                                             \
	DO(dwarf_begin_elf)                                                                        \
	DO(dwarf_cfi_addrframe)                                                                    \
	DO(dwarf_cfi_end)                                                                          \
	DO(dwarf_child)                                                                            \
	DO(dwarf_cu_getdwarf)                                                                      \
	DO(dwarf_cu_info)                                                                          \
	DO(dwarf_end)                                                                              \
	DO(dwarf_formaddr)                                                                         \
	DO(dwarf_formref_die)                                                                      \
	DO(dwarf_formstring)                                                                       \
	DO(dwarf_formudata)                                                                        \
	DO(dwarf_frame_cfa)                                                                        \
	DO(dwarf_frame_info)                                                                       \
	DO(dwarf_frame_register)                                                                   \
	DO(dwarf_get_units)                                                                        \
	DO(dwarf_getalt)                                                                           \
	DO(dwarf_getattrs)                                                                         \
	DO(dwarf_getcfi)                                                                           \
	DO(dwarf_getcfi_elf)                                                                       \
	DO(dwarf_offdie)                                                                           \
	DO(dwarf_setalt)                                                                           \
	DO(dwarf_siblingof)                                                                        \
	DO(dwarf_tag)                                                                              \
	DO(elf_begin)                                                                              \
	DO(elf_cntl)                                                                               \
	DO(elf_compress_gnu)                                                                       \
	DO(elf_end)                                                                                \
	DO(elf_errmsg)                                                                             \
	DO(elf_getdata)                                                                            \
	DO(elf_getscn)                                                                             \
	DO(elf_getshdrstrndx)                                                                      \
	DO(elf_memory)                                                                             \
	DO(elf_ndxscn)                                                                             \
	DO(elf_newdata)                                                                            \
	DO(elf_newscn)                                                                             \
	DO(elf_nextscn)                                                                            \
	DO(elf_rawdata)                                                                            \
	DO(elf_rawfile)                                                                            \
	DO(elf_strptr)                                                                             \
	DO(elf_update)                                                                             \
	DO(elf_version)                                                                            \
	DO(gelf_fsize)                                                                             \
	DO(gelf_getchdr)                                                                           \
	DO(gelf_getehdr)                                                                           \
	DO(gelf_getphdr)                                                                           \
	DO(gelf_getrela)                                                                           \
	DO(gelf_getshdr)                                                                           \
	DO(gelf_getsym)                                                                            \
	DO(gelf_getversym)                                                                         \
	DO(gelf_newehdr)                                                                           \
	DO(gelf_update_ehdr)                                                                       \
	DO(gelf_update_shdr)
#define ELFUTILS_MEMBER(name) LIBRARY_FUNCTION(name);

// Valid once elfutils_load() has succeeded.
extern struct elfutils {
	ELFUTILS_FUNCTIONS(ELFUTILS_MEMBER)
} elfutils;

// Any thread may call it, any number of times.
struct error *elfutils_load(void);
