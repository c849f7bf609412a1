// report/text/topdown.h: -topdown and -bottomup, an indented call tree for each thread.
#pragma once

#include "report/report.h"

struct error *topdown_write(struct report *report, struct buffer *out);
struct error *bottomup_write(struct report *report, struct buffer *out);
