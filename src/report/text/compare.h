// report/text/compare.h: -compare, before and after for each function, and -fail_above.
#pragma once

#include "report/report.h"

struct error *compare_write(struct report *report, struct buffer *out);
