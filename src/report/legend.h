// report/legend.h: the lines above a report. Each ends in a line feed.
#pragma once

#include "report/report.h"

// File, build id, comments, type, time and duration, as far as the profile has them.
void legend_add_profile(struct report *report, struct buffer *out);

// Nothing if there is no filter.
void legend_add_filters(const struct report *report, struct buffer *out);

// Both of the above, as far as -compact_labels allows.
void legend_add(struct report *report, struct buffer *out);

// What the first line about the profile says, which may itself hold line feeds. It is empty if none
// does.
void legend_add_title(struct report *report, struct buffer *out);
