// runtime/table.h: all the runtimes that we know.
#pragma once

#include "runtime/runtime.h"

enum { RUNTIME_MAX_ROWS = 8 };

// NULL beyond the last.
const struct runtime *runtime_table_row(uint32_t row);

// As unwind_module_create(), and notes which runtimes the file holds.
struct unwind_module *runtime_table_open_module(struct elf_file *file, struct elf_file *debug);

bool runtime_table_is_in(const struct unwind_module *module, uint32_t row);
