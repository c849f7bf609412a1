// cli/args/shorthands.h: the flags of pprof that stand for -sample_index=TYPE.
#pragma once

#include "base/macros.h"

struct shorthand {
	const char *name, *sample_type;
	bool is_mean;
};

// Where several are given, the first in this order wins.
static const struct shorthand shorthands[] = {
	{"total_delay", "delay"},	    {"mean_delay", "delay", true},
	{"contentions", "contentions"},	    {"inuse_space", "inuse_space"},
	{"inuse_objects", "inuse_objects"}, {"alloc_space", "alloc_space"},
	{"alloc_objects", "alloc_objects"},
};
