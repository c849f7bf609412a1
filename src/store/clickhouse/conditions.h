// store/clickhouse/conditions.h: the tests of a WHERE clause that several statements share.
#pragma once

#include "codec/times.h"

struct condition {
	char text[128];
};

// The day picks the partitions.
struct condition condition_on_days(struct time_range range);
struct condition condition_in_range(struct time_range range);

// A NULL type means all. The caller frees the result.
char *condition_on_type(const struct span *type);
