// report/annotate/disasm.h: -disasm, the instructions of the matching functions with values beside
// them.
#pragma once

#include "report/report.h"

struct error *disasm_write(struct report *report, struct buffer *out);
