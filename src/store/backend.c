#include "store/backend.h"

#include <inttypes.h>

void backend_closep(struct store **store)
{
	if (!*store)
		return;
	AUTO_FREE char *name = (*store)->name;
	(*store)->backend->destroy(*store);
}

struct error *backend_check_version(int64_t version, int newest)
{
	if (version > newest)
		return error_new(
			"it has format version %" PRId64
			", from a newer stacktop; this one knows version %d, so upgrade it",
			version, newest);
	return version < 1 ? backend_damaged("it has no format version") : NULL;
}

struct error *backend_missing(void)
{
	return error_new("there is no such store; stacktop collect makes one");
}

#define DAMAGED "the store is damaged: "

struct error *backend_damaged(const char *what)
{
	return error_new(DAMAGED "%s", what);
}

bool backend_is_damage(const struct error *err)
{
	return span_starts_with(span_of(error_message(err)), DAMAGED);
}

int backend_compare_keys(const void *left, const void *right, UNUSED void *context)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int backend_compare_entries(const void *left, const void *right, UNUSED void *context)
{
	const struct entry *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->rank, b->rank);
}
