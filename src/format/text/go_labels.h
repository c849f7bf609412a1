// format/text/go_labels.h: profiler labels as Go prints them in text: {"key": "value", "other":
// "value"}.
#pragma once

#include "model/labels.h"

// Appends the labels that the text starts with.
void go_labels_parse(struct span text, struct profile *profile, label_vec *labels);
