#include "object/loaded_code.h"

#include "base/file.h"
#include "object/elf/elf_file.h"

bool loaded_code_is_generated(struct span path)
{
	static const char *const prefixes[] = {"//anon",  "[anon",     "[heap",		 "[stack",
					       "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"};
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (span_starts_with(path, prefixes[i]))
			return true;
	return false;
}

struct error *loaded_code_kernel_build_id(char **build_id_out)
{
	CLEANUP(blob_deinit) struct blob notes = {0};
	TRY(error_wrap(blob_read_regular(&notes, "/sys/kernel/notes"), "/sys/kernel/notes"));
	*build_id_out = elf_notes_build_id(notes.bytes);
	return NULL;
}
