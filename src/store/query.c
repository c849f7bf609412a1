#include "store/query.h"

void store_catalog_deinit(struct store_catalog *catalog)
{
	vec_for_each (type, &catalog->types) {
		vec_for_each (label, &type->labels)
			vec_deinit(&label->values);
		vec_deinit(&type->labels);
	}
	vec_deinit(&catalog->types);
	arena_deinit(&catalog->texts);
}

void store_totals_deinit(struct store_totals *totals)
{
	vec_deinit(&totals->buckets);
	free(TAKE(totals->unit));
}

void store_costs_deinit(struct store_costs *costs)
{
	vec_deinit(&costs->groups);
	vec_deinit(&costs->types);
	arena_deinit(&costs->texts);
}
