#include "runtime/table.h"

#include "runtime/go/go.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/python/python.h"
#include "runtime/v8/v8.h"

static const struct runtime *const rows[] = {
	&go_runtime,
	&hotspot_runtime,
	&python_runtime,
	&v8_runtime,
};

_Static_assert(ARRAY_LEN(rows) <= RUNTIME_MAX_ROWS, "a process keeps a state for each row");

const struct runtime *runtime_table_row(uint32_t row)
{
	return row < ARRAY_LEN(rows) ? rows[row] : NULL;
}

struct unwind_module *runtime_table_open_module(struct elf_file *file, struct elf_file *debug)
{
	struct unwind_runtimes found = {0};
	for (uint32_t row = 0; row < ARRAY_LEN(rows) && arch_runs(file); row++) {
		if (!rows[row]->detect(file))
			continue;
		found.rows |= 1U << row;
		if (rows[row]->open_tables && !found.tables.data)
			found.tables = rows[row]->open_tables(file);
	}
	return unwind_module_create(file, debug, found);
}

bool runtime_table_is_in(const struct unwind_module *module, uint32_t row)
{
	return unwind_module_runtimes(module)->rows >> row & 1;
}
