// report/annotate/list.h: -list, the source of the matching functions with values beside it.
#pragma once

#include "report/report.h"

struct error *list_write(struct report *report, struct buffer *out);
