// driver/help.h: lists of reports and options, made from their tables.
#pragma once

#include "driver/options.h"

// One line of a list.
void help_add_entry(struct buffer *out, const char *term, const char *meaning);

// As the shell takes them.
void help_list_reports(struct buffer *out);
void help_list_variables(struct buffer *out);
