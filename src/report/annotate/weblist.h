// report/annotate/weblist.h: -weblist, source lines that unfold into their instructions.
// It is one HTML page, without scripts and without anything to load.
#pragma once

#include "report/report.h"

struct error *weblist_write(struct report *report, struct buffer *out);
