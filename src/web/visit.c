#include "web/visit.h"

#include "report/page/parts.h"

static void tree_destroy(void *tree)
{
	page_tree_destroy(tree);
}

void web_session_init(struct web_session *session, const struct options *options)
{
	*session = (struct web_session){0};
	session_init(&session->shared, options);
	for (size_t i = 0; i < ARRAY_LEN(session->trees); i++)
		session->trees[i] = (struct latest){PTHREAD_MUTEX_INITIALIZER, tree_destroy};
}

struct error *web_session_load(struct web_session *session, const text_list *sources,
			       struct diag *diag)
{
	if (store_history_is_wanted(sources))
		return store_history_init(&session->history, sources->items[0],
					  session->shared.options);
	return session_load(&session->shared, sources, diag);
}

void web_session_deinit(struct web_session *session)
{
	for (size_t i = 0; i < ARRAY_LEN(session->trees); i++)
		latest_deinit(&session->trees[i]);
	session_deinit(&session->shared);
	store_history_deinit(&session->history);
}

static struct error *load_from_store(void *context, void **value_out)
{
	const struct visit *visit = context;
	CLEANUP(diag_deinit) struct diag unheard = {0};
	struct profile *profile;
	TRY(store_history_load(&visit->session->history, visit->query, &visit->at.options, &unheard,
			       &profile));
	*value_out = profile;
	return NULL;
}

struct error *visit_init(struct visit *visit, struct web_session *session,
			 const struct query *query)
{
	struct session *shared = &session->shared;
	*visit = (struct visit){session, query, {*shared->options, shared->profile}};
	TRY(query_apply(query, &visit->at.options));
	if (shared->profile)
		return NULL;

	const char *const parts[] = {
		query_get(query, "store"),
		query_get(query, "range"),
		query_get(query, "baserange"),
		query_get(query, "now"),
		visit->at.options.normalize ? "normalize" : "",
	};
	CLEANUP(buffer_deinit) struct buffer key = {0};
	for (size_t i = 0; i < ARRAY_LEN(parts); i++)
		latest_add_to_key(&key, parts[i]);
	// Only a page can say that it has asked before. Anyone else gets what is stored by now.
	if (!*query_get(query, "now"))
		buffer_add_i64(&key, clock_monotonic());
	TRY(latest_get(&shared->loaded, buffer_string(&key), load_from_store, visit,
		       &visit->at.loaded));
	visit->at.profile = visit->at.loaded->value;
	return NULL;
}

void visit_deinit(struct visit *visit)
{
	viewpoint_deinit(&visit->at);
}

const char *visit_subject(const struct visit *visit)
{
	const char *pattern = query_get(visit->query, "p");
	return *pattern ? pattern : visit->at.options.report.filters.focus;
}

struct error *visit_start_report(struct visit *visit, const struct report_type *type,
				 struct report *report)
{
	return session_start_report(&visit->session->shared, &visit->at, type, visit_subject(visit),
				    report);
}
