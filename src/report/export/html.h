// report/export/html.h: -html, the front end and all that it shows in one file.
#pragma once

#include "report/report.h"

struct error *html_write(struct report *report, struct buffer *out);
