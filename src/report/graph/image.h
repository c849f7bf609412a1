// report/graph/image.h: the graph as a picture, laid out by Graphviz.
#pragma once

#include "report/report.h"

// The type's extension is the format.
struct error *image_write(struct report *report, struct buffer *out);

struct error *image_write_as(struct report *report, const char *format, struct buffer *out);
