// report/export/raw.h: the reports that give the profile itself: -raw, -comments and -proto.
#pragma once

#include "report/report.h"

struct error *raw_write(struct report *report, struct buffer *out);
struct error *raw_write_comments(struct report *report, struct buffer *out);
struct error *raw_write_proto(struct report *report, struct buffer *out);
