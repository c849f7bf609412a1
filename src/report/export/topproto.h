// report/export/topproto.h: -topproto, the rows of -top as a profile with one sample each.
#pragma once

#include "report/report.h"

struct error *topproto_write(struct report *report, struct buffer *out);
