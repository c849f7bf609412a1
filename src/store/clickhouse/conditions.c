#include "store/clickhouse/conditions.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"

struct condition condition_on_days(struct time_range range)
{
	struct condition condition;
	snprintf(condition.text, sizeof(condition.text), "day >= %" PRId32 " AND day <= %" PRId32,
		 times_day(range.from), times_day(MAX(range.until, -INT64_MAX) - 1));
	return condition;
}

struct condition condition_in_range(struct time_range range)
{
	struct condition condition = condition_on_days(range);
	size_t len = strlen(condition.text);
	// To ClickHouse the least 64-bit number is the negation of one that is too large.
	snprintf(condition.text + len, sizeof(condition.text) - len,
		 " AND time >= %" PRId64 " AND time < %" PRId64, MAX(range.from, -INT64_MAX),
		 range.until);
	return condition;
}

// In hex, no byte of the name can mean anything.
char *condition_on_type(const struct span *type)
{
	if (!type)
		return memory_string("1");
	struct buffer text = {0};
	buffer_add_string(&text, "type = '");
	for (size_t i = 0; i < type->len; i++)
		buffer_printf(&text, "\\x%02X", (uint8_t)type->data[i]);
	buffer_add_char(&text, '\'');
	return buffer_take_string(&text);
}
