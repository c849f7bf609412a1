#include "store/sample_kind.h"

#include "base/memory.h"

static const char *const counters[] = {"alloc_objects", "alloc_space", "contentions", "delay"};

// Beside those that start with "inuse_". The last two are gperftools' names for memory in use.
static const char *const snapshots[] = {
	"goroutine",  "goroutines",	"goroutineleak",     "thread",	"threads", "threadcreate",
	"heap-space", "heap-live-size", "heap-live-samples", "objects", "space",
};

static bool is_among(struct span type, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (span_is(type, names[i]))
			return true;
	return false;
}

enum sample_kind sample_kind_of(struct span type)
{
	if (span_starts_with(type, "inuse_") || is_among(type, snapshots, ARRAY_LEN(snapshots)))
		return SAMPLE_SNAPSHOT;
	return is_among(type, counters, ARRAY_LEN(counters)) ? SAMPLE_COUNTER : SAMPLE_EVENTS;
}

bool sample_kind_is_delta_page(struct span name)
{
	return span_starts_with(name, "delta_");
}
