// report/time/slowest.h: -slowest, the longest stretches under the matching functions.
#pragma once

#include "report/report.h"

struct error *slowest_write(struct report *report, struct buffer *out);
