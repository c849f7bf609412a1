// report/export/rows.h: -json and -csv, the rows of -top with raw values, for programs.
#pragma once

#include "report/report.h"

struct error *rows_write_json(struct report *report, struct buffer *out);
struct error *rows_write_csv(struct report *report, struct buffer *out);
