// object/elf/elf_file.h: a program, library or debug file, opened without trusting its path or
// content. Errors give the cause; the caller adds the path. One thread uses a file at a time.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"
#include "object/elf/elfutils.h"

// Where a process has part of a file: `offset` in the file lies at `start`. All zeros is unknown.
struct load_range {
	uint64_t start, limit, offset;
};

// Read-only for callers. Whatever is borrowed from it lasts until it is closed.
struct elf_file {
	Elf *elf;
	char *path;	// As it was opened, or the name that it was given.
	char *build_id; // In lower-case hex; "" if it has none.
	GElf_Ehdr header;
	VEC(GElf_Phdr) segments; // The loadable ones.
	struct span image;	 // The whole file.
	bool has_code;		 // False in a debug file.
	bool has_lost_section;	 // One that was needed could not be unpacked.

	VEC(void *) owned; // Unpacked sections, and the copy of a memory image.
};

// Whether it starts as an ELF file does.
bool elf_file_has_magic(int fd);

// Anything but a regular file is refused without being opened. So is a truncated file.
struct error *elf_file_open(const char *path, struct elf_file **file_out);

// The descriptor stays the caller's, and may be closed at once.
struct error *elf_file_open_fd(int fd, const char *name, struct elf_file **file_out);

// Copies the image.
struct error *elf_file_open_memory(struct span image, const char *name, struct elf_file **file_out);

// The vdso of this process, which every 64-bit process under this kernel shares.
struct error *elf_file_open_vdso(struct elf_file **file_out);

// Closing NULL does nothing.
void elf_file_close(struct elf_file *file);

static inline void elf_file_closep(struct elf_file **file)
{
	elf_file_close(*file);
}

// The folder that the file is in once links are resolved. The caller frees it.
char *elf_file_real_folder(const struct elf_file *file);

struct elf_section {
	struct span bytes; // Empty if the section is missing, damaged or left out of a debug file.
	uint64_t address;
};

// A compressed section is unpacked on first use, and libelf and libdw then see it unpacked too.
struct elf_section elf_file_section(struct elf_file *file, const char *name);

// Whether the section is there and has content. Unpacks nothing.
bool elf_file_has_section(const struct elf_file *file, const char *name);

// Steps from NULL through the sections that have content, and ends with NULL.
Elf_Scn *elf_file_next_section(const struct elf_file *file, Elf_Scn *previous,
			       GElf_Shdr *header_out);
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);

// Makes libdw pass over a section, which saves unpacking it.
void elf_file_hide_section(struct elf_file *file, const char *name);

// Hides the DWARF that is no part of a split unit: a package's index, or an object file's own.
void elf_file_keep_split_sections(struct elf_file *file);

// Makes libdw, and elf_file_section(), take `part` for the whole of a section that has been read.
void elf_file_narrow_section(struct elf_file *file, const char *name, struct span part);

// The file's bytes from an ELF address to the end of its segment; empty if there are none.
struct span elf_file_bytes_at(const struct elf_file *file, uint64_t address);

// An address in the process, less the bias, is the ELF address: the one that symbols, DWARF and
// objdump use. It is an error if the range cannot be a mapping of this file.
struct error *elf_file_bias(const struct elf_file *file, struct load_range range,
			    uint64_t *bias_out);

// Whether the range ends where a loader's mapping of this file would. Where there is no build id,
// this is the only sign that a file has been rebuilt.
bool elf_file_fits(const struct elf_file *file, struct load_range range);

// Whether an ELF address lies in an executable segment.
bool elf_file_is_code(const struct elf_file *file, uint64_t address);

// Whether this is the build that a profile means, however its writer spelled the id.
bool elf_file_has_build_id(struct elf_file *file, const char *build_id);

// Looks through a run of ELF notes in this machine's byte order, such as /sys/kernel/notes.
// Returns the GNU build id in hex, or "". The caller frees it.
char *elf_notes_build_id(struct span notes);

// The bytes of a build id, in hex. The caller frees it.
char *elf_build_id_text(struct span bytes);

static inline bool elf_file_is_big_endian(const struct elf_file *file)
{
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB;
}

// A number of 1 to 8 bytes. Any other size is a fault.
static inline uint64_t elf_read_number(struct cursor *cur, size_t size, bool is_big_endian)
{
	if (size == 0 || size > 8) {
		cursor_fail(cur, "a number has an impossible size");
		return 0;
	}
	uint64_t value = cursor_uint(cur, size);
	return is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

// The string at an offset in a table of strings; NULL if it does not end inside the table.
static inline const char *elf_string_at(struct span table, uint64_t offset)
{
	struct span rest = span_skip(table, offset);
	return span_find_char(rest, '\0') == NOT_FOUND ? NULL : rest.data;
}
