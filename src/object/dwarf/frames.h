// object/dwarf/frames.h: functions, lines and inlined calls from DWARF.
#pragma once

#include "base/file.h"
#include "object/elf/elf_file.h"
#include "object/frames.h"
#include "object/queries.h"

struct dwarf_reader;

// `shared` is the file into which dwz moved what several programs have in common, or NULL.
// `package_paths` are where a .dwp file may be. All must outlive the reader.
// Returns NULL if there is no DWARF that can be read.
struct dwarf_reader *dwarf_reader_open(struct elf_file *file, struct elf_file *shared,
				       const string_vec *package_paths);

// Closing NULL does nothing.
void dwarf_reader_close(struct dwarf_reader *reader);

// Adds the frames of the sorted queries. Where only the line is known, the function is "".
void dwarf_reader_add_frames(struct dwarf_reader *reader, const query_vec *queries,
			     struct frame_list *list);

// The name of a .dwo file that was needed and could not be read, or NULL. Borrowed.
const char *dwarf_reader_missing_split(const struct dwarf_reader *reader);

// Whether a look-up has met a unit that libdw could not read.
bool dwarf_reader_has_bad_unit(const struct dwarf_reader *reader);
