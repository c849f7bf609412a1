// report/text/label_text.h: the labels of samples as text, made once for each distinct set.
#pragma once

#include "model/labels.h"
#include "report/report.h"

struct label_texts {
	struct report *report;
	// Describes the values that one key has of one kind, text or number.
	void (*add_group)(struct report *report, struct buffer *out, struct label_list group);
	// The groups of one kind are sorted as text, and stand between these.
	const char *opening, *separator, *closing;

	struct span *by_set;
	struct arena bytes;
};

void label_texts_deinit(struct label_texts *texts);

// The text labels, then the numbers. Valid as long as `texts`.
struct span label_texts_get(struct label_texts *texts, uint32_t label_set);
