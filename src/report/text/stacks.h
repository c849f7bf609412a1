// report/text/stacks.h: -stacks, equal stacks grouped, for hangs and leaks.
#pragma once

#include "report/report.h"

struct error *stacks_write(struct report *report, struct buffer *out);
