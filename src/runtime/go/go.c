#include "runtime/go/go.h"

#include "object/go/table.h"
#include "runtime/go/frame_rules.h"

static bool detect(struct elf_file *file)
{
	struct go_table *table = go_table_open(file);
	bool has_table = table != NULL;
	go_table_close(table);
	return has_table;
}

const struct runtime go_runtime = {
	.name = "Go",
	.detect = detect,
	.open_tables = go_frame_rules_open,
};
