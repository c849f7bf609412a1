// report/text/tags.h: -tags, the share of each value of each label.
#pragma once

#include "report/report.h"

struct error *tags_write(struct report *report, struct buffer *out);
