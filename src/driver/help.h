// driver/help.h: lists of reports and options, made from their tables.
#pragma once

#include "driver/options.h"

// Flags are shown as -name=VALUE. The shell's list has no dashes, and only what it can change.
enum help_style { HELP_FLAGS, HELP_SHELL };

void help_list_reports(enum help_style style, struct buffer *out);
void help_list_options(const struct option_table *table, enum help_style style, struct buffer *out);
