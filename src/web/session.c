#include "web/session.h"

#include "driver/load.h"

// What the filters leave of a profile.
struct filtered {
	struct lease *loaded;
	struct report report; // Only its view and its total outlast the visit that made it.
	struct diag diag;
};

static void loaded_destroy(void *profile)
{
	profile_destroy(profile);
}

static void filtered_destroy(void *value)
{
	struct filtered *filtered = value;
	report_deinit(&filtered->report);
	diag_deinit(&filtered->diag);
	lease_end(filtered->loaded);
	free(filtered);
}

void session_init(struct session *session, const struct options *options)
{
	*session = (struct session){
		.options = options,
		.loaded = {PTHREAD_MUTEX_INITIALIZER, loaded_destroy},
		.filtered = {PTHREAD_MUTEX_INITIALIZER, filtered_destroy},
	};
}

void session_deinit(struct session *session)
{
	latest_deinit(&session->filtered);
	latest_deinit(&session->loaded);
	store_history_deinit(&session->history);
	profile_destroy(session->profile);
}

// With their lengths, so that no two lists give the same key.
static void add_to_key(struct buffer *key, const char *const *parts, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(key, "%zu:%s", strlen(parts[i]), parts[i]);
}

static struct error *load_from_store(void *context, void **value_out)
{
	const struct visit *visit = context;
	CLEANUP(diag_deinit) struct diag unheard = {0};
	struct profile *profile;
	TRY(store_history_load(&visit->session->history, visit->query, &visit->options, &unheard,
			       &profile));
	*value_out = profile;
	return NULL;
}

struct error *visit_init(struct visit *visit, struct session *session, const struct query *query)
{
	*visit = (struct visit){session, query, *session->options, session->profile};
	TRY(query_apply(query, &visit->options));
	if (session->profile)
		return NULL;

	const char *const parts[] = {
		query_get(query, "store"),
		query_get(query, "range"),
		query_get(query, "baserange"),
		query_get(query, "now"),
		visit->options.normalize ? "normalize" : "",
	};
	CLEANUP(buffer_deinit) struct buffer key = {0};
	add_to_key(&key, parts, ARRAY_LEN(parts));
	// Only a page can say that it has asked before. Anyone else gets what is stored by now.
	if (!*query_get(query, "now"))
		buffer_add_i64(&key, clock_monotonic());
	TRY(latest_get(&session->loaded, buffer_string(&key), load_from_store, visit,
		       &visit->loaded));
	visit->profile = visit->loaded->value;
	return NULL;
}

void visit_deinit(struct visit *visit)
{
	lease_end(visit->filtered);
	lease_end(visit->loaded);
	diag_deinit(&visit->diag);
}

const char *visit_subject(const struct visit *visit)
{
	const char *pattern = query_get(visit->query, "p");
	return *pattern ? pattern : visit->options.report.filters.focus;
}

static struct error *apply_filters(void *context, void **value_out)
{
	static const struct report_type type = {"filters", .needs_no_stacks = true,
						.tells_sides_apart = true,
						.inlines = INLINES_ALWAYS};
	const struct visit *visit = context;
	struct filtered *filtered = *value_out = NEW(struct filtered);
	filtered->loaded = lease_share(visit->loaded);
	return report_init(&filtered->report, &type, visit->profile, NULL, &visit->options.report,
			   &filtered->diag);
}

static void add_options_to_key(struct buffer *key, const struct options *options)
{
	CLEANUP(buffer_deinit) struct buffer value = {0};
	vec_for_each (option, &options_table) {
		if (!query_name_of(option) || option->type == OPTION_CHOICE)
			continue;
		value.len = 0;
		option_format(option, options, &value);
		add_to_key(key, (const char *[]){buffer_string(&value)}, 1);
	}
}

static struct error *filter(struct visit *visit)
{
	// The address stays the profile's own for as long as what was filtered from it is kept.
	CLEANUP(buffer_deinit) struct buffer key = {0};
	buffer_printf(&key, "%p ", (const void *)visit->profile);
	add_options_to_key(&key, &visit->options);
	return latest_get(&visit->session->filtered, buffer_string(&key), apply_filters, visit,
			  &visit->filtered);
}

struct error *visit_start_report(struct visit *visit, const struct report_type *type,
				 struct report *report)
{
	TRY(filter(visit));
	const struct filtered *filtered = visit->filtered->value;

	struct report_settings rest = visit->options.report;
	rest.filters = (struct filters){0};
	rest.tagroot = rest.tagleaf = "";
	const char *subject = visit_subject(visit);
	TRY(report_init(report, type, filtered->report.view, *subject ? subject : ".", &rest,
			&visit->diag));
	report->whole = visit->profile;
	report->total = filtered->report.total;
	return NULL;
}

struct error *session_load(struct session *session, const text_list *sources, struct diag *diag)
{
	const struct options *options = session->options;
	if (store_history_is_wanted(sources))
		return store_history_init(&session->history, sources->items[0], options);
	TRY(load_profile(sources, options, diag, &session->profile));

	// A bad option on the command line is an error there, not in the page.
	const struct query none = {0};
	CLEANUP(visit_deinit) struct visit visit;
	TRY(visit_init(&visit, session, &none));
	return filter(&visit);
}
