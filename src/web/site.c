#include "web/site.h"

struct error *visit_init(struct visit *visit, const struct site *site, const struct query *query)
{
	*visit = (struct visit){site, query, *site->options, site->profile};
	return query_apply(query, &visit->options);
}

void visit_deinit(struct visit *visit)
{
	diag_deinit(&visit->diag);
}

const char *visit_subject(const struct visit *visit)
{
	const char *pattern = query_get(visit->query, "p");
	return *pattern ? pattern : visit->options.report.filters.focus;
}
