#include "object/queries.h"

static int compare_queries(const void *left, const void *right, UNUSED void *context)
{
	const struct query *a = left, *b = right;
	return a->address != b->address ? COMPARE(a->address, b->address)
					: COMPARE(a->number, b->number);
}

void queries_sort(query_vec *queries)
{
	vec_sort(queries, compare_queries, NULL);
}
