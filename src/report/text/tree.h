// report/text/tree.h: -tree and -peek, each node between its callers and its callees.
#pragma once

#include "report/report.h"

struct error *tree_write(struct report *report, struct buffer *out);
