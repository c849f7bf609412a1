// format/text/top_table.h: a pasted `top` report. model/labels.h says how its rows are held.
#pragma once

#include "format/reader.h"

extern const struct reader top_table_reader;

// Appends the text less its tables, with their legends and the commands that printed them.
void top_table_remove(struct span text, struct buffer *out);
