// format/paste/row_order.h: reads a log's export in the one order of its rows that makes sense.
#pragma once

#include "format/paste/log_export.h"

typedef struct error *text_reader(struct span text, struct profile *profile, struct diag *diag);

// Where the times leave several orders, each is tried. They must give the same stacks, or all that
// read without a warning must; otherwise it is an error.
struct error *row_order_read(struct log_export *export, text_reader *read, struct profile *profile,
			     struct diag *diag);
