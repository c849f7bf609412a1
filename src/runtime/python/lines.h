// runtime/python/lines.h: a code object's table from instructions to source lines.
#pragma once

#include "base/span.h"

// The line of the instruction that lies `offset` bytes into the bytecode, in Python 3.`minor`.
// An instruction without a line gets that of the one before it.
int64_t python_line_at(unsigned minor, struct span table, int64_t first_line, int64_t offset);
