#include "targets.h"

#include <ctype.h>

#include "cgroups.h"
#include "commands.h"
#include "cores.h"
#include "format/reader_table.h"
#include "programs.h"
#include "pushes.h"
#include "readers.h"
#include "runtimes.h"
#include "selector.h"
#include "stacks.h"
#include "url_parameters.h"

static const struct {
	const char *name;
	void (*run)(struct span input);
} table[] = {
	// One to a line.
	{"ingest", fuzz_ingest},
	{"connect", fuzz_connect},
	{"any", fuzz_any_reader},
	{"unwind", fuzz_unwind},
	{"elf-file", fuzz_elf_file},
	{"go-table", fuzz_go_table},
	{"dwarf-lines", fuzz_dwarf_lines},
	{"dwarf-package", fuzz_dwarf_package},
	{"demangler", fuzz_demangler},
	{"shell", fuzz_shell},
	{"tag-filters", fuzz_tag_filters},
	{"reports", fuzz_reports},
	{"store-selector", fuzz_selector},
	{"url-parameters", fuzz_url_parameters},
	{"python", fuzz_python},
	{"node", fuzz_node},
	{"hotspot", fuzz_hotspot},
	{"go", fuzz_go},
	{"core", fuzz_core},
	{"cgroup", fuzz_cgroup},
};

bool fuzz_target_name(size_t target, struct buffer *out)
{
	if (target < ARRAY_LEN(table)) {
		buffer_add_string(out, table[target].name);
		return true;
	}
	const struct reader *reader = reader_at(target - ARRAY_LEN(table));
	if (!reader)
		return false;
	struct span name = span_of(reader->name);
	if (!span_strip_prefix(&name, "a "))
		span_strip_prefix(&name, "an ");
	for (size_t i = 0; i < name.len; i++) {
		int c = (unsigned char)name.data[i];
		buffer_add_char(out, (char)(isalnum(c) ? tolower(c) : '-'));
	}
	return true;
}

void fuzz_target_run(size_t target, struct span input)
{
	if (target < ARRAY_LEN(table))
		table[target].run(input);
	else
		fuzz_reader(reader_at(target - ARRAY_LEN(table)), input);
}
